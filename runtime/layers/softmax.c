#include "runtime/layers/softmax.h"

#include "runtime/backend/kernels/softmax.h"

#include <dpar/layers.h>

static dp_softmax_args args_of(const dp_op *op) {
    const dp_slot *x = &op->inputs[0];
    const dp_slot *y = &op->outputs[0];
    int64_t columns = dp_shape_last(x->shape);
    return (dp_softmax_args){
        x->dtype,    dp_slot_elements(x) / columns,    columns, x->data, y->data, y->gradient,
        x->gradient, *(const bool *)dp_op_settings(op)};
}

static dp_status forward(dp_op *op) {
    const dp_softmax_args args = args_of(op);
    return DP_KERNEL(softmax_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_softmax_args args = args_of(op);
    return DP_KERNEL(softmax_backward, op->queue, &args);
}

dp_value dp_compose_softmax(dp_composer *with, dp_value x, bool logarithm) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "softmax", .flags = DP_OP_BACKWARD_IGNORES_INPUTS,
                .forward = forward, .backward = backward);
    /* The result is in fp32 at every precision, as under PyTorch's autocast. Logarithms are for
     * losses, so what is computed from them stays so. */
    static const dp_traits traits[] = {
        {.either_type_inputs = 1, .writes_once = dp_always},
        {.either_type_inputs = 1, .writes_once = dp_always, .keeps_fp32 = true}};
    const dp_shape shape = dp_typed_shape(with, x, DP_F32);
    (void)DP_ENSURE(with, shape.rank > dp_shape_has_rows(shape),
                    "the input, of shape %s, has no dimension to normalise",
                    dp_shape_label(shape).text);
    const dp_layer_call call = {&operation,
                                &traits[logarithm],
                                &x,
                                1,
                                {.settings = &logarithm, .settings_bytes = sizeof logarithm}};
    return dp_compose_node(with, call, DP_F32, shape);
}

dp_value dp_softmax(dp_module *module, dp_value x) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_softmax(&with, x, false));
}

dp_value dp_log_softmax(dp_module *module, dp_value x) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_softmax(&with, x, true));
}
