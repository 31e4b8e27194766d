#include "runtime/backend/kernels/multiply.h"
#include "runtime/layers/broadcast.h"

#include <dpar/layers.h>

/* The terms of a repeated input's gradient wait in fp32, after what their sum needs. */
static dp_status prepare(dp_op *op) {
    size_t summing = dp_sum_repeats_scratch(op);
    size_t terms = (size_t)dp_slot_elements(&op->outputs[0]) * sizeof(float);
    dp_op_reserve_scratch(op, summing > 0 ? summing + terms : 0);
    return DP_OK;
}

/* `array` is of the output's size and type. */
static dp_status multiply(const dp_op *op, const void *array, const dp_slot *factor, void *product,
                          dp_dtype product_type) {
    const dp_multiply_args args = {.type = factor->dtype,
                                   .product_type = product_type,
                                   .a = array,
                                   .b = factor->data,
                                   .product = product,
                                   .count = dp_slot_elements(&op->outputs[0]),
                                   .period = dp_slot_elements(factor)};
    return DP_KERNEL(multiply_elements, op->queue, &args);
}

static dp_status forward(dp_op *op) {
    const dp_slot *part = &op->inputs[dp_repeated_input(op)];
    const dp_slot *whole = &op->inputs[1 - dp_repeated_input(op)];
    return multiply(op, whole->data, part, op->outputs[0].data, whole->dtype);
}

static dp_status write_gradient(const dp_op *op, const dp_slot *input, const dp_slot *other) {
    const void *dy = op->outputs[0].gradient;
    int64_t count = dp_slot_elements(input);
    if (count == dp_slot_elements(&op->outputs[0])) {
        return multiply(op, dy, other, input->gradient, input->dtype);
    }
    void *terms = (char *)op->scratch + dp_sum_repeats_scratch(op);
    dp_convert_args copy = {
        .item_count = 1, .items = {{terms, input->gradient, count, DP_F32, input->dtype, false}}};
    DP_TRY(multiply(op, dy, other, terms, DP_F32));
    DP_TRY(dp_sum_repeats(op, copy.items));
    return DP_KERNEL(convert, op->queue, &copy);
}

static dp_status backward(dp_op *op) {
    for (int32_t i = 0; i < 2; i++) {
        if (op->inputs[i].wants_gradient) {
            DP_TRY(write_gradient(op, &op->inputs[i], &op->inputs[1 - i]));
        }
    }
    return DP_OK;
}

dp_value dp_multiply(dp_module *module, dp_value a, dp_value b) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "multiply", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = dp_describe_broadcast, .prepare = prepare, .forward = forward,
                .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 3};
    const dp_value inputs[] = {a, b};
    return dp_build_layer(module, __func__, &(dp_layer_call){&operation, &traits, inputs, 2, {0}});
}
