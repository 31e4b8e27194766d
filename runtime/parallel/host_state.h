/* A host copy of all that the next updates depend on, apart from the weights, and moving it from
 * and to the replicas. */
#ifndef DP_PARALLEL_HOST_STATE_H
#define DP_PARALLEL_HOST_STATE_H

#include "runtime/optim/policy.h"
#include "runtime/parallel/agreement.h"

/* An array that is NULL is as a new optimizer has it: zeros, which as a master copy stand for the
 * weights, or as an average the weights. */
typedef struct dp_parameter_state {
    float *arrays[DP_STATE_ARENAS];
    const float *weights; /* borrowed, for dp_training_state_write: those that go with the state */
} dp_parameter_state;

typedef struct dp_training_state {
    uint64_t seed;
    double learning_rate;
    dp_update_stats stats;
    int32_t parameter_count;
    int64_t *steps;
    dp_parameter_state *parameters;
    bool abandoned; /* a worker that missed its deadline may still use it */
} dp_training_state;

/* All zeros, with no arrays. Destroy it also after a failure, for which no lock is needed. */
dp_status dp_training_state_create(const dp_module *module, dp_training_state **state);
void dp_training_state_destroy(dp_training_state *state);

/* Whether an optimizer can have that array for the parameter. */
static inline bool dp_has_array(const dp_update_policy *policy, const dp_graph_parameter *parameter,
                                int32_t array) {
    return dp_policy_keeps(policy, array) &&
           (parameter->kind == DP_PARAMETER_WEIGHT || array == DP_AVERAGE_STATE);
}

/* The devices have the arrays in their stored order. `reorder` is from stored_order.h. */
dp_status dp_training_state_reorder(const dp_module *module, const dp_training_state *state,
                                    dp_status (*reorder)(const dp_module *, int32_t, float *));

static inline bool dp_state_is_sharded(const dp_workers *workers) {
    return dp_is_sharded(&workers->at[0].replica.sharding);
}

static inline bool dp_state_spans_processes(const dp_workers *workers) {
    return dp_state_is_sharded(workers) && workers->topology->cluster != NULL;
}

/* These move the counts, and the arrays that both the state and the devices have. Other arrays on
 * the devices are cleared by an upload. In a cluster, all the processes download sharded moments
 * together, in a call that owes an exchange. */
dp_status dp_download_state(dp_agreement *agreement, dp_training_state *state);
dp_status dp_upload_state(dp_workers *workers, dp_training_state *state);
dp_status dp_upload_moments(dp_workers *workers, dp_training_state *state); /* sharded ones alone */

/* After a failure, with no help from its thread: waits for a worker's device, and reads its
 * counts; or, once that has succeeded, its part of the state. That is only its share of sharded
 * moments, unless it `speaks_for_all`. */
dp_status dp_salvage_stats(const dp_worker *worker, dp_update_stats *stats);
dp_status dp_salvage_state(const dp_worker *worker, bool speaks_for_all, dp_training_state *state);

#endif
