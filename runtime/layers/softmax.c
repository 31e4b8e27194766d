#include "runtime/backend/kernels/softmax.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>

static dp_status describe(dp_op *op) {
    dp_shape shape = op->inputs[0].shape;
    DP_REQUIRE(shape.rank > dp_shape_has_rows(shape),
               "the input, of shape %s, has no dimension to normalise", dp_shape_label(shape).text);
    return dp_describe_like_input(op);
}

static dp_softmax_args args_of(const dp_op *op) {
    const dp_slot *x = &op->inputs[0];
    const dp_slot *y = &op->outputs[0];
    int64_t columns = dp_shape_last(x->shape);
    return (dp_softmax_args){
        x->dtype,   dp_slot_elements(x) / columns, columns, x->data, y->data, y->gradient,
        x->gradient};
}

static dp_status forward(dp_op *op) {
    const dp_softmax_args args = args_of(op);
    return DP_KERNEL(softmax_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_softmax_args args = args_of(op);
    return DP_KERNEL(softmax_backward, op->queue, &args);
}

dp_value dp_softmax(dp_module *module, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "softmax", .flags = DP_OP_BACKWARD_IGNORES_INPUTS,
                .describe = describe, .forward = forward, .backward = backward);
    /* Probabilities stay in fp32 at every precision, as under PyTorch's autocast. */
    static const dp_traits traits = {.either_type_inputs = 1, .writes_once = dp_always};
    return dp_build_layer(module, __func__, &(dp_layer_call){&operation, &traits, &x, 1, {0}});
}
