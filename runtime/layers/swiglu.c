#include "runtime/backend/kernels/swiglu.h"

#include "runtime/layers/composer.h"

#include <dpar/math.h>

static dp_status gate(dp_op *op) {
    const dp_slot *x = &op->inputs[0];
    const dp_slot *y = &op->outputs[0];
    int64_t columns = dp_shape_last(y->shape);
    const dp_swiglu_args args = {
        x->dtype,   dp_slot_elements(y) / columns, columns, x->data, y->data, y->gradient,
        x->gradient};
    return DP_KERNEL(swiglu, op->queue, &args);
}

dp_value dp_swiglu(dp_module *module, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "swiglu", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .forward = gate, .backward = gate);
    static const dp_traits traits = {.bf16_inputs = 1};
    dp_composer with = dp_compose(module, __func__);
    dp_shape shape = dp_typed_shape(&with, x, DP_F32);
    if (DP_ENSURE(&with,
                  shape.rank > 0 && dp_shape_last(shape) > 0 && dp_shape_last(shape) % 2 == 0,
                  "the shape %s must end with a size that is fixed and even",
                  dp_shape_label(shape).text)) {
        shape.dims[shape.rank - 1] /= 2;
    }
    const dp_layer_call call = {&operation, &traits, &x, 1, {0}};
    return dp_composed(&with, dp_compose_node(&with, call, DP_F32, shape));
}
