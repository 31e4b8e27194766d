/* Reading and replacing an optimizer's whole state. Everything here needs the module's lock. */
#ifndef DP_PARALLEL_TRAINING_STATE_H
#define DP_PARALLEL_TRAINING_STATE_H

#include "runtime/parallel/host_state.h"
#include "runtime/parallel/optimizer.h"

/* Gives a new state what the host knows, and an array for each that `replica` can fill. */
dp_status dp_training_state_prepare(const dp_optimizer *optimizer, int32_t replica,
                                    dp_training_state *state);

/* Fills a new state, after queued steps. Refuses if there are gradients that no update has used. */
dp_status dp_training_state_read(dp_optimizer *optimizer, dp_training_state *state);

/* Drops such gradients. A failure changes nothing, unless it is the handle's own. */
dp_status dp_training_state_write(dp_optimizer *optimizer, dp_training_state *state);

#endif
