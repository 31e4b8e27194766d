/* What a rescue holds. */
#ifndef DP_PARALLEL_RESCUE_H
#define DP_PARALLEL_RESCUE_H

#include "runtime/parallel/training_state.h"

#include <dpar/rescue.h>

struct dp_rescue {
    dp_module *module;
    dp_update_policy policy;
    dp_parameter_settings *settings;
    dp_training_state *state;
    bool uses_average;
    char devices[48 * DP_MAX_DEVICES];
};

#endif
