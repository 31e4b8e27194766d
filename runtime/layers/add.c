#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>

/* The input that is repeated to fit the other; the second if their shapes are equal. */
static int32_t shorter_of(const dp_op *op) {
    return op->inputs[0].shape.rank < op->inputs[1].shape.rank ? 0 : 1;
}

static dp_status describe(dp_op *op) {
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    DP_TRY(dp_op_expect(op, 1, DP_F32));
    dp_shape part = op->inputs[shorter_of(op)].shape;
    dp_shape whole = op->inputs[1 - shorter_of(op)].shape;
    DP_REQUIRE(dp_shapes_equal(part, dp_make_shape(part.rank, whole.dims + whole.rank - part.rank)),
               "the shapes %s and %s differ, and neither is the end of the other",
               dp_shape_label(op->inputs[0].shape).text, dp_shape_label(op->inputs[1].shape).text);
    return dp_op_add_output(op, DP_F32, whole);
}

/* The repeated input's gradient is summed in fp32, at the start of the scratch. */
static size_t sums_bytes(int64_t period) {
    return dp_align((size_t)period * sizeof(float));
}

static dp_status prepare(dp_op *op) {
    const dp_slot *part = &op->inputs[shorter_of(op)];
    int64_t period = dp_slot_elements(part);
    int64_t repeats = dp_slot_elements(&op->outputs[0]) / period;
    if (part->wants_gradient && repeats > 1) {
        dp_op_reserve_scratch(op, sums_bytes(period) + dp_sum_rows_scratch(repeats, period));
    }
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    const dp_slot *part = &op->inputs[shorter_of(op)];
    const dp_slot *whole = &op->inputs[1 - shorter_of(op)];
    const dp_add_args args = {whole->dtype,
                              whole->data,
                              part->data,
                              op->outputs[0].data,
                              dp_slot_elements(whole),
                              dp_slot_elements(part)};
    return DP_KERNEL(add, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_slot *sum = &op->outputs[0];
    dp_convert_args copies = {0};
    for (const dp_slot *input = op->inputs; input < op->inputs + 2; input++) {
        if (!input->wants_gradient) {
            continue;
        }
        int64_t count = dp_slot_elements(input);
        dp_conversion *copy = &copies.items[copies.item_count++];
        *copy = (dp_conversion){sum->gradient, input->gradient, count,
                                sum->dtype,    input->dtype,    input->accumulate};
        if (count < dp_slot_elements(sum)) {
            const dp_sum_rows_args rows = {
                sum->dtype,  sum->gradient, dp_slot_elements(sum) / count,          count,
                op->scratch, false,         (char *)op->scratch + sums_bytes(count)};
            DP_TRY(DP_KERNEL(sum_rows, op->queue, &rows));
            copy->from = op->scratch;
            copy->from_type = DP_F32;
        }
    }
    return DP_KERNEL(convert, op->queue, &copies);
}

dp_value dp_add(dp_module *module, dp_value a, dp_value b) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "add",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 3, .accumulates = 3};
    const dp_value inputs[] = {a, b};
    return dp_build_layer(module, __func__, &(dp_layer_call){&operation, &traits, inputs, 2, {0}});
}
