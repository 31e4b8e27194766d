#include "runtime/layers/broadcast.h"

#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"

/* Whether NumPy's rules would fit two shapes of one rank. */
static bool differ_only_at_ones(dp_shape a, dp_shape b) {
    for (int64_t i = 0; i < a.rank; i++) {
        if (a.dims[i] != b.dims[i] && a.dims[i] != 1 && b.dims[i] != 1) {
            return false;
        }
    }
    return true;
}

dp_status dp_describe_broadcast(dp_op *op) {
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    DP_TRY(dp_op_expect(op, 1, DP_F32));
    dp_shape part = op->inputs[dp_repeated_input(op)].shape;
    dp_shape whole = op->inputs[1 - dp_repeated_input(op)].shape;
    dp_shape end = dp_make_shape(part.rank, whole.dims + whole.rank - part.rank);
    DP_REQUIRE(dp_shapes_equal(part, end),
               "the shapes %s and %s differ, and neither is the end of the other%s",
               dp_shape_label(op->inputs[0].shape).text, dp_shape_label(op->inputs[1].shape).text,
               differ_only_at_ones(part, end)
                   ? "; unlike NumPy and PyTorch, dpar does not stretch a dimension of size 1, "
                     "though dp_reshape can drop one that comes first"
                   : "");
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
