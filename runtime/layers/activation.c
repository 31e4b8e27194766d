#include "runtime/backend/kernels/activation.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>

static dp_activation_args args_of(const dp_op *op) {
    return (dp_activation_args){.function = *(const dp_activation *)dp_op_settings(op),
                                .type = op->inputs[0].dtype,
                                .count = dp_slot_elements(&op->inputs[0])};
}

static dp_status forward(dp_op *op) {
    dp_activation_args args = args_of(op);
    args.at = op->inputs[0].data;
    args.result = op->outputs[0].data;
    return DP_KERNEL(activation_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    dp_activation_args args = args_of(op);
    args.at = dp_gradient_reads_input(args.function) ? op->inputs[0].data : op->outputs[0].data;
    args.dy = op->outputs[0].gradient;
    args.result = op->inputs[0].gradient;
    return DP_KERNEL(activation_backward, op->queue, &args);
}

static dp_value add_activation(dp_module *module, const char *builder, dp_activation function,
                               dp_value x) {
    static const dp_traits smooth = {.bf16_inputs = 1, .writes_once = dp_always};
    static const dp_traits relu = {.bf16_inputs = 1, .is_relu = true, .writes_once = dp_always};
    const dp_operation operation =
        DP_INIT(dp_operation, .name = builder + sizeof "dp_" - 1,
                .flags = dp_gradient_reads_input(function) ? DP_OP_BACKWARD_IGNORES_OUTPUTS
                                                           : DP_OP_BACKWARD_IGNORES_INPUTS,
                .describe = dp_describe_like_input, .forward = forward, .backward = backward);
    const dp_layer_call call = {&operation,
                                function == DP_RELU ? &relu : &smooth,
                                &x,
                                1,
                                {.settings = &function, .settings_bytes = sizeof function}};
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
