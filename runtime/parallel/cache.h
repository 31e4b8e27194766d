/* The plans that a handle keeps ready, the least recently used giving way. */
#ifndef DP_PARALLEL_CACHE_H
#define DP_PARALLEL_CACHE_H

#include "runtime/parallel/workers.h"
#include "runtime/replica/program.h"

typedef struct dp_batch_rows {
    int64_t rows;      /* this process's */
    int64_t first_row; /* where they start among all the processes' */
    int64_t total_rows;
    dp_lengths lengths; /* this process's */
} dp_batch_rows;

typedef struct dp_cached_plan {
    bool ready;
    bool stale; /* its graphs hold addresses in an arena that has since grown */
    dp_plan_options options;
    dp_batch_rows batch;
    dp_bound_loss loss; /* its `loss` is NULL if there is none */
    uint64_t last_used;
    bool warmed_up[DP_SECTIONS];
    dp_shard shards[DP_MAX_DEVICES]; /* for each replica */
    dp_program *programs;            /* for each worker */
} dp_cached_plan;

/* The forward that dp_backward would follow, for as long as its activations are in the arena. */
typedef struct dp_pending_forward {
    dp_cached_plan *plan; /* NULL if there is none */
    dp_control control;
    uint64_t version; /* of the weights */
} dp_pending_forward;

typedef struct dp_plan_cache {
    dp_workers *workers;
    dp_cached_plan *plans; /* one more than are kept, so that a failed plan evicts none */
    dp_program *programs;
    int32_t slot_count;
    uint32_t skipped_rules; /* see dp_plan_request */
    uint64_t clock;
    uint64_t misses;
    uint64_t frozen_version;
    dp_pending_forward pending;
} dp_plan_cache;

/* Close it even if opening failed. */
dp_status dp_cache_open(dp_plan_cache *cache, dp_workers *workers);
void dp_cache_close(dp_plan_cache *cache);

/* `loss` may be NULL, and of its `targets` only the types and shapes count. On a miss the workers
 * drain, plan, allocate and capture, each in step with the others. */
dp_status dp_cache_find(dp_plan_cache *cache, const dp_plan_options *options,
                        const dp_batch_rows *batch, const dp_loss *loss,
                        const dp_graph_value *targets, dp_cached_plan **plan);

/* The plan that was found last; NULL if there is none, or it has been forgotten. */
const dp_cached_plan *dp_cache_latest(const dp_plan_cache *cache);

/* Forgets the plans for one loss or, with NULL, all that update. */
void dp_cache_forget_training(dp_plan_cache *cache, const dp_loss *loss);

/* Forgets the plans that read or write gradients. */
void dp_cache_forget_gradients(dp_plan_cache *cache);

/* On a drained worker: releases its part of every plan. */
void dp_cache_release_programs(const dp_plan_cache *cache, dp_worker *worker);

static inline dp_program *dp_program_of(const dp_cached_plan *plan, const dp_worker *worker) {
    return &plan->programs[worker->replica.index];
}

#endif
