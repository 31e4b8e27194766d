/* Mean squared error, and binary cross-entropy on logits. */
#include "runtime/backend/kernels/loss.h"
#include "runtime/base/memory.h"
#include "runtime/layers/loss_node.h"

enum { PREDICTIONS, TARGETS };

static dp_status describe(dp_op *op) {
    dp_shape shape = op->inputs[PREDICTIONS].shape;
    dp_shape targets = op->inputs[TARGETS].shape;
    DP_REQUIRE(op->inputs[TARGETS].dtype == DP_F32,
               "the targets must be of a floating-point type (f32 or bf16), not i32 or i64");
    bool lacks_last_one = dp_shape_last(shape) == 1 &&
                          dp_shapes_equal(targets, dp_make_shape(shape.rank - 1, shape.dims));
    DP_REQUIRE(dp_shapes_equal(targets, shape) || lacks_last_one,
               "the targets' shape is %s, but the output's is %s", dp_shape_label(targets).text,
               dp_shape_label(shape).text);
    return dp_op_add_output(op, DP_F32, shape);
}

static dp_status forward(dp_op *op) {
    const dp_slot *predictions = &op->inputs[PREDICTIONS];
    const dp_pointwise_loss_args args = {*(const dp_pointwise_loss *)dp_op_settings(op),
                                         dp_slot_elements(predictions),
                                         predictions->data,
                                         op->inputs[TARGETS].data,
                                         op->outputs[0].data,
                                         predictions->gradient};
    return DP_KERNEL(pointwise_loss, op->queue, &args);
}

dp_status dp_define_pointwise_loss(const dp_trainer_options *options, dp_loss *loss) {
    static const dp_traits traits = {.bf16_inputs = 0};
    bool squared = options->loss == DP_LOSS_MEAN_SQUARED_ERROR;
    DP_REQUIRE(squared || options->loss == DP_LOSS_BINARY_CROSS_ENTROPY,
               "`loss` is %d, which is no dp_loss_kind", options->loss);
    const dp_pointwise_loss function = squared ? DP_SQUARED_ERROR : DP_BINARY_CROSS_ENTROPY;
    const dp_operation operation =
        DP_INIT(dp_operation, .name = squared ? "mean squared error" : "binary cross-entropy",
                .describe = describe, .forward = forward);
    DP_TRY(dp_copy_bytes(&function, sizeof function, &loss->node.settings));
    return dp_node_define(&loss->node, &operation, &traits, NULL);
}
