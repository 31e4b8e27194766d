#include "runtime/backend/kernels/concat.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>
#include <inttypes.h>

static int64_t dimension_given(const dp_op *op) {
    return *(const int32_t *)dp_op_settings(op);
}

static int64_t dimension_of(const dp_op *op) {
    return dimension_given(op) + (dimension_given(op) < 0 ? op->inputs[0].shape.rank : 0);
}

static dp_status describe(dp_op *op) {
    dp_shape whole = op->inputs[0].shape;
    int64_t dimension = dimension_of(op);
    DP_REQUIRE(dimension >= 0 && dimension < whole.rank, "the shape %s has no dimension %" PRId64,
               dp_shape_label(whole).text, dimension_given(op));
    DP_REQUIRE(whole.dims[dimension] != DP_BATCH, "values cannot be joined along the batch");
    whole.dims[dimension] = 0;
    for (int32_t i = 0; i < dp_op_input_count(op); i++) {
        dp_shape part = op->inputs[i].shape;
        DP_TRY(dp_op_expect(op, i, DP_F32));
        dp_shape fitting = whole;
        fitting.dims[dimension] = part.dims[dimension];
        DP_REQUIRE(dp_shapes_equal(part, fitting) && part.dims[dimension] != DP_BATCH,
                   "the shapes %s and %s may differ only in the size of dimension %" PRId64,
                   dp_shape_label(op->inputs[0].shape).text, dp_shape_label(part).text, dimension);
        DP_REQUIRE(
            dp_add_sizes(whole.dims[dimension], part.dims[dimension], &whole.dims[dimension]),
            "the size of dimension %" PRId64 " of %s cannot be added to those before it: "
            "sizes that vary must be multiples of one, or sums of different lengths",
            dimension, dp_shape_label(part).text);
    }
    return dp_op_add_output(op, DP_F32, whole);
}

/* The product of the dimensions that memory has outside the joined one. */
static int64_t outer_elements(const dp_op *op) {
    const dp_slot *whole = &op->outputs[0];
    int64_t dimension = dimension_of(op);
    int64_t channels = whole->channels_last && dimension > 0 ? whole->shape.dims[1] : 1;
    int64_t end = whole->channels_last && dimension == 1 ? whole->shape.rank : dimension;
    return dp_shape_elements(dp_make_shape(end, whole->shape.dims)) / channels;
}

static dp_status copy_parts(const dp_op *op, bool gradients) {
    const dp_slot *whole = &op->outputs[0];
    dp_concat_args args = {.type = whole->dtype,
                           .splits = gradients,
                           .whole = gradients ? whole->gradient : whole->data,
                           .rows = outer_elements(op),
                           .part_count = dp_op_input_count(op)};
    for (int32_t i = 0; i < args.part_count; i++) {
        const dp_slot *part = &op->inputs[i];
        args.parts[i] = (dp_concat_part){gradients ? part->gradient : part->data, args.columns,
                                         dp_slot_elements(part) / args.rows};
        args.columns += args.parts[i].columns;
    }
    return DP_KERNEL(concat, op->queue, &args);
}

static dp_status forward(dp_op *op) {
    return copy_parts(op, false);
}

static dp_status backward(dp_op *op) {
    return copy_parts(op, true);
}

dp_value dp_concat(dp_module *module, const dp_value *values, int32_t count, int32_t dimension) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "concat",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = (1 << DP_MAX_OP_INPUTS) - 1,
                                     .either_layout_inputs = (1 << DP_MAX_OP_INPUTS) - 1};
    const dp_operation_options options = {.settings = &dimension,
                                          .settings_bytes = sizeof dimension};
    return dp_build_layer(module, __func__,
                          &(dp_layer_call){&operation, &traits, values, count, options});
}
