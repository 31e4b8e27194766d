/* Element-wise arithmetic on two values, one of which may be repeated to fit the other. */
#include "runtime/module/builder.h"

#include <dpar/layers.h>

/* Whether NumPy's rules would fit two shapes of one rank. */
static bool differ_only_at_ones(dp_shape a, dp_shape b) {
    for (int64_t i = 0; i < a.rank; i++) {
        if (a.dims[i] != b.dims[i] && a.dims[i] != 1 && b.dims[i] != 1) {
            return false;
        }
    }
    return true;
}

static dp_status describe(dp_op *op) {
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    DP_TRY(dp_op_expect(op, 1, DP_F32));
    int32_t repeated = op->inputs[0].shape.rank < op->inputs[1].shape.rank ? 0 : 1;
    dp_shape part = op->inputs[repeated].shape;
    dp_shape whole = op->inputs[1 - repeated].shape;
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

static dp_instruction instruction(const void *settings) {
    return (dp_instruction){.opcode = *(const dp_opcode *)settings};
}

static dp_value add_arithmetic(dp_module *module, const char *builder, dp_opcode opcode, dp_value a,
                               dp_value b) {
    static const dp_traits traits = {.instruction = instruction};
    const dp_operation operation =
        DP_INIT(dp_operation, .name = builder + sizeof "dp_" - 1, .describe = describe);
    const dp_value inputs[] = {a, b};
    const dp_layer_call call = {
        &operation, &traits, inputs, 2, {.settings = &opcode, .settings_bytes = sizeof opcode}};
    return dp_build_layer(module, builder, &call);
}

dp_value dp_add(dp_module *module, dp_value a, dp_value b) {
    return add_arithmetic(module, __func__, DP_OPCODE_ADD, a, b);
}

dp_value dp_multiply(dp_module *module, dp_value a, dp_value b) {
    return add_arithmetic(module, __func__, DP_OPCODE_MULTIPLY, a, b);
}
