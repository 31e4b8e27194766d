/* Choosing how a handle's devices exchange data, and joining them in groups. */
#ifndef DP_PARALLEL_CONNECT_H
#define DP_PARALLEL_CONNECT_H

#include "runtime/cuda/nccl_group.h"
#include "runtime/parallel/agreement.h"

/* Starts as zeros. */
typedef struct dp_groups {
    dp_group *of_stages[DP_MAX_STAGES];    /* each over one stage's replicas */
    dp_group *of_replicas[DP_MAX_DEVICES]; /* each over one replica's stages */
    dp_nccl_id nccl_ids[DP_MAX_COMMUNICATORS];
    dp_barrier barriers[DP_MAX_STAGES]; /* these three are for warm-ups; see dp_warm_up */
    dp_lock launch_lock;
    dp_stage_order stage_order;
} dp_groups;

/* Checks peer copies, completes the topology, and has the open replicas join their groups. */
dp_status dp_connect(dp_groups *groups, dp_topology *topology, dp_agreement *agreement);

/* For a worker whose collectives spin on its device. */
dp_warm_up dp_warm_up_of(dp_groups *groups, const dp_worker *worker);

/* The replicas must have left them. */
void dp_groups_destroy(dp_groups *groups);

#endif
