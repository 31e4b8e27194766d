#include "runtime/module/builder.h"

#include <dpar/layers.h>
#include <dpar/math.h>

static dp_instruction instruction(const void *settings) {
    return (dp_instruction){DP_OPCODE_ACTIVATE, .function = *(const dp_activation *)settings};
}

static dp_value add_activation(dp_module *module, const char *builder, dp_activation function,
                               dp_value x) {
    static const dp_traits traits = {.instruction = instruction};
    const dp_operation operation = DP_INIT(dp_operation, .name = dp_activation_name(function),
                                           .describe = dp_describe_like_input);
    const dp_layer_call call = {
        &operation, &traits, &x, 1, {.settings = &function, .settings_bytes = sizeof function}};
    return dp_build_layer(module, builder, &call);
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
