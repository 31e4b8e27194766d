/* Passing bytes among a cluster's processes. A failure is fatal, and so is every call after it. */
#ifndef DP_COLLECTIVE_CLUSTER_H
#define DP_COLLECTIVE_CLUSTER_H

#include "runtime/backend/group.h"

#include <dpar/cluster.h>

/* The most that one process adds to a gather. */
#define DP_GATHER_BYTES 65536

dp_cluster *dp_cluster_retain(dp_cluster *cluster);

/* Notes that a handle has failed. A process may be gone though no message of ours went astray. */
void dp_cluster_suspect(dp_cluster *cluster);

/* `*all` is the cluster's own buffer, and lasts until the next call. */
dp_status dp_cluster_gather(dp_cluster *cluster, const void *own, size_t bytes, dp_time timeout,
                            const void **all);
dp_status dp_cluster_broadcast(dp_cluster *cluster, void *data, size_t bytes, int32_t root,
                               dp_time timeout);
dp_status dp_cluster_sum(dp_cluster *cluster, float *values, int64_t count, dp_time timeout);

/* A group over all processes, for replicas that NCCL does not join. It takes `local`, a group of
 * this process's members, even if it fails. `first_ranks` has an entry for each process and one for
 * the end, and must outlive the group. */
dp_status dp_cluster_group_create(dp_cluster *cluster, const int32_t *first_ranks, dp_group *local,
                                  dp_group **group);

#endif
