/* A handle's place among the processes of its cluster. With no cluster these functions do nothing.
 *
 * A call that all processes make together starts with dp_agreement_begin, and they agree twice:
 * once their arguments are checked, which gives each the whole batch's size, and again just before
 * the work is queued. A process whose call fails before the last exchange sends its failure as it
 * leaves, so no other goes on to a collective that it would never join. */
#ifndef DP_PARALLEL_TOPOLOGY_H
#define DP_PARALLEL_TOPOLOGY_H

#include "runtime/collective/cluster.h"
#include "runtime/parallel/cache.h"

typedef enum dp_call_kind {
    DP_CALL_NONE,
    DP_CALL_CREATE,
    DP_CALL_FORWARD,
    DP_CALL_BACKWARD,
    DP_CALL_OPTIMIZER_STEP,
    DP_CALL_TRAIN_STEP,
    DP_CALL_FLUSH,
    DP_CALL_BROADCAST,
    DP_CALL_ALL_REDUCE
} dp_call_kind;

typedef struct dp_topology {
    dp_cluster *cluster;   /* NULL for a process on its own */
    int32_t *first_ranks;  /* of each process's replicas, and the end */
    int32_t first_replica; /* this process's */
    int32_t replica_count; /* in all processes */
    int32_t neighbours;    /* the processes on this host, itself included */
    bool mixed_devices;
    const char *nccl_obstacle; /* in some other process; NULL if none */

    dp_call_kind call_kind;  /* the call that this process owes an exchange for */
    uint64_t agreed_version; /* the module's, when all last held the same weights */
    bool cleared_fault;      /* since the last exchange */
    bool dropped_gradients;  /* because of it */
} dp_topology;

/* agreement.c */
void dp_agreement_begin(dp_parallel *parallel, dp_call_kind call_kind);
/* The first exchange. It places this process's rows in the batch, and makes the weights equal again
 * if some process has set its own. */
dp_status dp_agree_on_batch(dp_parallel *parallel);
/* The last exchange before a plan runs. */
dp_status dp_agree_on_run(dp_parallel *parallel, const dp_plan_key *key, const dp_control *control);

/* Fails on every process unless all give the same fingerprint. `subject` says what it covers. */
dp_status dp_agree_on(dp_parallel *parallel, uint64_t fingerprint, const char *subject, bool last);
/* Only waits until every process has got this far without failing. */
static inline dp_status dp_agree_ready(dp_parallel *parallel, bool last) {
    return dp_agree_on(parallel, 0, "how far they have got", last);
}
/* Ends a call: makes the exchange that is still owed, if any, and passes `status` on. */
dp_status dp_agreement_end(dp_parallel *parallel, dp_status status);
/* dp_cluster_gather under the open call's deadline. A failure ends the handle. */
dp_status dp_topology_gather(dp_parallel *parallel, const void *own, size_t bytes,
                             const void **all);

/* topology.c, for a handle that is being made. The first replaces `*devices` with this process's
 * share of its host's GPUs, written to `text`, if it is NULL or "auto". */
dp_status dp_topology_divide_gpus(dp_parallel *parallel, const char **devices, char *text,
                                  size_t size);
dp_status dp_topology_count(dp_parallel *parallel, bool can_use_nccl);

#endif
