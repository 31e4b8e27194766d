#include "runtime/parallel/gradient_state.h"

#include "runtime/base/memory.h"

#include <string.h>

dp_status dp_gradients_open(dp_gradients *gradients, const dp_module *module) {
    gradients->module = module;
    DP_NEW(gradients->reached, module->parameter_count);
    DP_NEW(gradients->marks, module->value_count);
    return DP_OK;
}

void dp_gradients_close(dp_gradients *gradients) {
    free(gradients->reached);
    free(gradients->marks);
}

bool dp_is_gathering(const dp_gradients *gradients) {
    return gradients->state == DP_GRADIENTS_GATHERED ||
           gradients->state == DP_GRADIENTS_ACCUMULATING;
}

bool dp_begin_gathering(dp_gradients *gradients) {
    bool starts = !dp_is_gathering(gradients);
    if (starts) {
        gradients->count = 0;
        gradients->state = DP_GRADIENTS_NONE;
        memset(gradients->reached, 0, (size_t)gradients->module->parameter_count * sizeof(bool));
    }
    memset(gradients->marks, 0, (size_t)gradients->module->value_count * sizeof(bool));
    return starts;
}

int64_t dp_gathered_count(const dp_gradients *gradients) {
    return dp_is_gathering(gradients) ? gradients->count : 0;
}

dp_status dp_refuse_while_accumulating(const dp_gradients *gradients) {
    if (gradients->state == DP_GRADIENTS_ACCUMULATING) {
        return DP_FAIL(DP_ERROR_STATE, "a trainer is part-way through accumulating gradients; call "
                                       "dp_trainer_flush or dp_zero_gradients first");
    }
    return DP_OK;
}
