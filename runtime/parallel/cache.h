/* The plans that a handle keeps ready, the least recently used giving way. */
#ifndef DP_PARALLEL_CACHE_H
#define DP_PARALLEL_CACHE_H

#include "runtime/replica/program.h"

#include <dpar/primitives.h>

/* What tells one of a handle's plans from another. */
typedef struct dp_plan_key {
    dp_purpose purpose;
    int64_t rows; /* as in dp_call; dp_cache_find takes these three from the handle's */
    int64_t first_row;
    int64_t total_rows;
    bool training;
    bool with_backward;
    bool accumulates;
    bool updates;
    bool needs_norm;
    bool keeps_gradients;
    const dp_loss *loss;
    const dp_graph_value *targets; /* the loss's; only their types and shapes count */
} dp_plan_key;

typedef struct dp_cached_plan {
    bool ready;
    dp_plan_key key;
    uint64_t last_used;
    bool warmed_up[DP_PASS_KINDS];
    dp_loss_graph loss;
    dp_shard shards[DP_MAX_DEVICES]; /* for each replica */
    dp_program *programs;            /* for each worker */
} dp_cached_plan;

typedef struct dp_plan_cache {
    dp_cached_plan *plans; /* one more than are kept, so that a failed plan evicts none */
    dp_program *programs;
    int32_t slot_count;
    uint64_t clock;
    uint64_t misses;
    uint64_t frozen_version;
} dp_plan_cache;

dp_status dp_cache_open(dp_parallel *parallel);
void dp_cache_close(dp_plan_cache *cache);

/* On a miss the workers drain, plan, allocate and capture, each in step with the others. */
dp_status dp_cache_find(dp_parallel *parallel, dp_plan_key key, dp_cached_plan **plan);

/* Forgets the plans for one loss or, with NULL, all that update. */
void dp_cache_forget_training(dp_parallel *parallel, const dp_loss *loss);

/* On a drained worker: releases the programs of forgotten plans, or of all. */
void dp_cache_release_programs(dp_worker *worker, bool all);

#endif
