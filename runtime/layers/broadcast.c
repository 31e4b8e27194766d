#include "runtime/layers/broadcast.h"

#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"

dp_status dp_describe_broadcast(dp_op *op) {
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    DP_TRY(dp_op_expect(op, 1, DP_F32));
    dp_shape part = op->inputs[dp_repeated_input(op)].shape;
    dp_shape whole = op->inputs[1 - dp_repeated_input(op)].shape;
    DP_REQUIRE(dp_shapes_equal(part, dp_make_shape(part.rank, whole.dims + whole.rank - part.rank)),
               "the shapes %s and %s differ, and neither is the end of the other",
               dp_shape_label(op->inputs[0].shape).text, dp_shape_label(op->inputs[1].shape).text);
    return dp_op_add_output(op, DP_F32, whole);
}

static size_t sums_bytes(int64_t period) {
    return dp_align((size_t)period * sizeof(float));
}

size_t dp_sum_repeats_scratch(const dp_op *op) {
    const dp_slot *part = &op->inputs[dp_repeated_input(op)];
    int64_t period = dp_slot_elements(part);
    int64_t repeats = dp_slot_elements(&op->outputs[0]) / period;
    return part->wants_gradient && repeats > 1
               ? sums_bytes(period) + dp_align(dp_sum_rows_scratch(repeats, period))
               : 0;
}

dp_status dp_sum_repeats(const dp_op *op, dp_conversion *gradient) {
    const dp_sum_rows_args args = {.type = gradient->from_type,
                                   .matrix = gradient->from,
                                   .rows = dp_slot_elements(&op->outputs[0]) / gradient->count,
                                   .columns = gradient->count,
                                   .sums = op->scratch,
                                   .scratch = (char *)op->scratch + sums_bytes(gradient->count)};
    gradient->from = op->scratch;
    gradient->from_type = DP_F32;
    return DP_KERNEL(sum_rows, op->queue, &args);
}
