/* What a new handle learns about the other processes: who shares its host, and their replicas. */
#ifndef DP_PARALLEL_PROCESSES_H
#define DP_PARALLEL_PROCESSES_H

#include "runtime/parallel/agreement.h"

/* Replaces `*devices` with this process's share of its host's GPUs, written to `text`, if it is
 * NULL or "auto". */
dp_status dp_divide_gpus(dp_topology *topology, dp_agreement *agreement, const char **devices,
                         char *text, size_t size);

/* Numbers the replicas of all processes, once they are known to have the same module. */
dp_status dp_number_replicas(dp_topology *topology, dp_agreement *agreement, bool can_use_nccl);

#endif
