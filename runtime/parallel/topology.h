/* Where a handle's replicas stand among those of its cluster, and what links them. It is filled in
 * while the handle is made, and never changes afterwards. */
#ifndef DP_PARALLEL_TOPOLOGY_H
#define DP_PARALLEL_TOPOLOGY_H

#include "runtime/collective/cluster.h"

#include <dpar/parallel.h>

typedef struct dp_topology {
    dp_cluster *cluster;   /* NULL for a process on its own */
    int32_t *first_ranks;  /* of each process's replicas, and the end */
    int32_t first_replica; /* this process's */
    int32_t replica_count; /* in all processes */
    int32_t neighbours;    /* the processes on this host, itself included */
    bool mixed_devices;
    bool peers_sound;          /* copies between this process's GPUs deliver the right data */
    char notice[256];          /* says which do not */
    const char *nccl_obstacle; /* in some other process; NULL if none */
    dp_collective collective;
    bool may_capture; /* NCCL's calls, in a step's graphs; see capture.h */
} dp_topology;

#endif
