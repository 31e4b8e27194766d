/* A handle's place among the processes of its cluster. With no cluster these functions do nothing.
 *
 * A call that all processes make together starts with dp_vote_open, and they vote twice: once their
 * arguments are checked, which gives each the whole batch's size, and again just before the work is
 * queued. A process whose call fails before the last vote casts a failing one as it leaves, so no
 * other goes on to a collective that it would never join. */
#ifndef DP_PARALLEL_WORLD_H
#define DP_PARALLEL_WORLD_H

#include "runtime/collective/cluster.h"
#include "runtime/parallel/cache.h"

typedef enum dp_motion {
    DP_MOTION_NONE,
    DP_MOTION_CREATE,
    DP_MOTION_FORWARD,
    DP_MOTION_BACKWARD,
    DP_MOTION_OPTIMIZER_STEP,
    DP_MOTION_TRAIN_STEP,
    DP_MOTION_FLUSH,
    DP_MOTION_BROADCAST,
    DP_MOTION_ALL_REDUCE
} dp_motion;

typedef struct dp_world {
    dp_cluster *cluster;   /* NULL for a process on its own */
    int32_t *first_ranks;  /* of each process's replicas, and the end */
    int32_t first_replica; /* this process's */
    int32_t replica_count; /* in all processes */
    int32_t neighbours;    /* the processes on this host, itself included */
    bool mixed_devices;
    const char *nccl_obstacle; /* in some other process; NULL if none */

    dp_motion motion;        /* the call that this process owes a vote on */
    uint64_t agreed_version; /* the module's, when all last held the same weights */
    bool cleared_fault;      /* since the last vote */
    bool dropped_gradients;  /* because of it */
} dp_world;

/* vote.c */
void dp_vote_open(dp_parallel *parallel, dp_motion motion);
/* The first vote. It places this process's rows in the batch, and makes the weights equal again if
 * some process has set its own. */
dp_status dp_vote_on_batch(dp_parallel *parallel);
/* The last vote before a plan runs. */
dp_status dp_vote_on_run(dp_parallel *parallel, const dp_plan_key *key, const dp_control *control);

/* Fails on every process unless all give the same fingerprint. `subject` says what it covers. */
dp_status dp_vote_on(dp_parallel *parallel, uint64_t fingerprint, const char *subject, bool last);
/* Only waits until every process has got this far without failing. */
static inline dp_status dp_vote_ready(dp_parallel *parallel, bool last) {
    return dp_vote_on(parallel, 0, "how far they have got", last);
}
/* Ends a call: casts the vote that is still owed, if any, and passes `status` on. */
dp_status dp_vote_close(dp_parallel *parallel, dp_status status);
/* dp_cluster_gather under the open call's deadline. A failure ends the handle. */
dp_status dp_world_gather(dp_parallel *parallel, const void *own, size_t bytes, const void **all);

/* world.c, for a handle that is being made. The first replaces `*devices` with this process's share
 * of its host's GPUs, written to `text`, if it is NULL or "auto". */
dp_status dp_world_divide_gpus(dp_parallel *parallel, const char **devices, char *text,
                               size_t size);
dp_status dp_world_count(dp_parallel *parallel, bool can_use_nccl);

#endif
