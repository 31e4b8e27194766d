#include "runtime/module/builder.h"

#include <dpar/layers.h>
#include <inttypes.h>
#include <string.h>

static int64_t row_elements(dp_shape shape) {
    return dp_shape_elements(dp_shape_with_rows(shape, 1));
}

static dp_status add_output(dp_op *op, dp_shape row) {
    const dp_slot *x = &op->inputs[0];
    if (!dp_shape_has_rows(x->shape)) {
        return dp_op_add_output(op, x->dtype, row);
    }
    DP_REQUIRE(row.rank < DP_MAX_RANK, "a row may have rank %d at most", DP_MAX_RANK - 1);
    dp_shape shape = {row.rank + 1, {DP_BATCH}};
    memcpy(&shape.dims[1], row.dims, (size_t)row.rank * sizeof row.dims[0]);
    return dp_op_add_output(op, x->dtype, shape);
}

/* The elements in a row: a number, times what is left of each size that varies, in order. */
typedef struct product {
    int64_t number;
    dp_shape rest;
} product;

static product product_of(dp_shape shape) {
    product made = {0};
    for (int64_t i = 0; i < shape.rank; i++) {
        int64_t size = shape.dims[i];
        if (dp_size_varies(size)) {
            shape.dims[i] = dp_size_factor(size);
            (void)dp_divide_size(size, shape.dims[i], &size);
            int64_t at = made.rest.rank++;
            for (; at > 0 && made.rest.dims[at - 1] > size; at--) {
                made.rest.dims[at] = made.rest.dims[at - 1];
            }
            made.rest.dims[at] = size;
        }
    }
    made.number = row_elements(shape);
    return made;
}

static dp_status describe_reshape(dp_op *op) {
    dp_shape from = op->inputs[0].shape;
    dp_shape row = *(const dp_shape *)dp_op_settings(op);
    DP_REQUIRE(!dp_shape_has_rows(row), "`shape` is that of one row, so leave DP_BATCH out");
    DP_TRY(dp_check_value_shape(row));
    if (dp_shape_lengths(from) != 0 || dp_shape_lengths(row) != 0) {
        const product had = product_of(from);
        const product has = product_of(row);
        DP_REQUIRE(has.number > 0 && has.number == had.number &&
                       dp_shapes_equal(has.rest, had.rest),
                   "the shape %s does not hold as many elements as %s%s at every length",
                   dp_shape_label(row).text, dp_shape_has_rows(from) ? "a row of " : "",
                   dp_shape_label(from).text);
        return add_output(op, row);
    }
    DP_REQUIRE(dp_shape_elements(row) == row_elements(from),
               "the shape %s holds %" PRId64 " elements, but %s holds %" PRId64 "%s",
               dp_shape_label(row).text, dp_shape_elements(row), dp_shape_label(from).text,
               row_elements(from), dp_shape_has_rows(from) ? " in each row" : "");
    return add_output(op, row);
}

static dp_status describe_flatten(dp_op *op) {
    const dp_shape from = op->inputs[0].shape;
    const product all = product_of(from);
    int64_t size = all.number;
    DP_REQUIRE(all.rest.rank == 0 ||
                   (all.rest.rank == 1 && dp_multiply_sizes(all.rest.dims[0], all.number, &size)),
               "the shape %s cannot be flattened: a size that varies can be merged only with fixed "
               "ones, of 2^16 elements at most",
               dp_shape_label(from).text);
    return add_output(op, DP_SHAPE(size));
}

static const dp_traits traits = {.is_view = true};

dp_value dp_reshape(dp_module *module, dp_value x, dp_shape shape) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "reshape", .describe = describe_reshape);
    /* Processes compare the settings' bytes, so what lies beyond the rank is cleared. */
    const dp_shape row = dp_make_shape(shape.rank, shape.dims);
    const dp_layer_call call = {
        &operation, &traits, &x, 1, {.settings = &row, .settings_bytes = sizeof row}};
    return dp_build_layer(module, __func__, &call);
}

dp_value dp_flatten(dp_module *module, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "flatten", .describe = describe_flatten);
    return dp_build_layer(module, __func__, &(dp_layer_call){&operation, &traits, &x, 1, {0}});
}
