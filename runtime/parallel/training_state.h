/* A host copy of all that the next updates depend on, apart from the weights. Unless noted,
 * everything here needs the module's lock. */
#ifndef DP_PARALLEL_TRAINING_STATE_H
#define DP_PARALLEL_TRAINING_STATE_H

#include "runtime/parallel/optimizer.h"

/* An array that is NULL is as a new optimizer has it: zeros, or as an average the weights. */
typedef struct dp_parameter_state {
    float *arrays[DP_STATE_ARENAS];
    float *weights; /* borrowed, for writing: those that go with the state, in stored order */
} dp_parameter_state;

typedef struct dp_training_state {
    uint64_t seed;
    uint64_t draws;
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

/* Fills a new state, after queued steps. Refuses if there are gradients that no update has used. */
dp_status dp_training_state_read(dp_optimizer *optimizer, dp_training_state *state);

/* Drops such gradients. A failure changes nothing, unless it is the handle's own. */
dp_status dp_training_state_write(dp_optimizer *optimizer, dp_training_state *state);

/* Those two have the arrays in their stored order. `reorder` is from stored_order.h. */
dp_status dp_training_state_reorder(const dp_module *module, const dp_training_state *state,
                                    dp_status (*reorder)(const dp_module *, int32_t, float *));

#endif
