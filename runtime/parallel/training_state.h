/* A host copy of all that the next updates depend on, apart from the weights. Everything here needs
 * the module's lock. */
#ifndef DP_PARALLEL_TRAINING_STATE_H
#define DP_PARALLEL_TRAINING_STATE_H

#include "runtime/parallel/optimizer.h"

typedef struct dp_training_state {
    uint64_t seed;
    uint64_t draws;
    double learning_rate;
    dp_update_stats stats;
    int64_t *steps; /* for each parameter */
    int32_t moment_count;
    float *moments[DP_MAX_STAGES][2]; /* laid out as the arenas are */
    bool abandoned;                   /* a worker that missed its deadline may still use it */
} dp_training_state;

/* All zeros. Destroy it also after a failure, for which no lock is needed. */
dp_status dp_training_state_create(const dp_optimizer *optimizer, dp_training_state **state);
void dp_training_state_destroy(dp_training_state *state);

/* Waits for queued steps. Refuses if there are gradients that no update has used. */
dp_status dp_training_state_read(dp_optimizer *optimizer, dp_training_state *state);

/* Drops such gradients. Once the handle has synchronised, this fails only if the handle does. */
dp_status dp_training_state_write(dp_optimizer *optimizer, dp_training_state *state);

#endif
