#include "runtime/backend/kernels/dropout.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>

static double probability_of(const dp_op *op) {
    return *(const double *)dp_op_settings(op);
}

static dp_status describe(dp_op *op) {
    double probability = probability_of(op);
    DP_REQUIRE(probability >= 0 && probability <= 1, "the probability is %g, but must be 0 to 1",
               probability);
    return dp_describe_like_input(op);
}

static dp_status drop(const dp_op *op, const void *from, void *to) {
    const dp_slot *x = &op->inputs[0];
    double probability = probability_of(op);
    int64_t count = dp_slot_elements(x);
    const dp_dropout_args args = {
        .type = x->dtype,
        .from = from,
        .to = to,
        .count = count,
        .first_element = x->has_rows ? count / op->shard.rows * op->shard.first_row : 0,
        .probability = (float)probability,
        .scale = probability < 1 ? (float)(1 / (1 - probability)) : 0,
        .node = op->node_index,
        .control = &op->progress->control};
    return DP_KERNEL(dropout, op->queue, &args);
}

static dp_status forward(dp_op *op) {
    return drop(op, op->inputs[0].data, op->outputs[0].data);
}

static dp_status backward(dp_op *op) {
    return drop(op, op->outputs[0].gradient, op->inputs[0].gradient);
}

dp_value dp_dropout(dp_module *module, dp_value x, double probability) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "dropout",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 1, .is_view_in_eval = true};
    const dp_layer_call call = {&operation,
                                &traits,
                                &x,
                                1,
                                {.settings = &probability, .settings_bytes = sizeof probability}};
    return dp_build_layer(module, __func__, &call);
}
