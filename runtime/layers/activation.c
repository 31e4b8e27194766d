#include "runtime/layers/composer.h"

#include <dpar/layers.h>
#include <dpar/math.h>

static dp_instruction instruction(const void *settings) {
    return (dp_instruction){DP_OPCODE_ACTIVATE, .function = *(const dp_activation *)settings};
}

static dp_value add_activation(dp_module *module, const char *builder, dp_activation function,
                               dp_value x) {
    static const dp_traits traits = {.instruction = instruction};
    const dp_layer_call call = {
        NULL, &traits, &x, 1, {.settings = &function, .settings_bytes = sizeof function}};
    dp_composer with = dp_compose(module, builder);
    const dp_shape shape = dp_typed_shape(&with, x, DP_F32);
    return dp_composed(&with, dp_compose_node(&with, call, DP_F32, shape));
}

dp_value dp_relu(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_RELU, x);
}

dp_value dp_gelu(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_GELU, x);
}

dp_value dp_tanh(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_TANH, x);
}

dp_value dp_sigmoid(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_SIGMOID, x);
}

dp_value dp_silu(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_SILU, x);
}

dp_value dp_gelu_tanh(dp_module *module, dp_value x) {
    return add_activation(module, __func__, DP_GELU_TANH, x);
}
