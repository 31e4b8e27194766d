#include "runtime/onnx/layers.h"

#include "runtime/onnx/attributes.h"

#include <dpar/dpar.h>

static bool are_real(dp_visit *visit, const dp_term *a, const dp_term *b) {
    return a != NULL && b != NULL &&
           DP_NEED(visit, a->element == DP_REAL && b->element == DP_REAL,
                   "the inputs are not floating-point");
}

/* Both have two axes or more. */
static dp_term *multiply_stacks(dp_visit *visit, dp_term *a, dp_term *b) {
    if (a == NULL || b == NULL) {
        return NULL;
    }
    dp_dims left = a->dims;
    dp_dims right = b->dims;
    if (!DP_NEED(visit, dp_sizes_equal(left.sizes[left.rank - 1], right.sizes[right.rank - 2]),
                 "the shapes %s and %s do not fit", dp_dims_label(&left).text,
                 dp_dims_label(&right).text) ||
        !dp_keeps_rows_apart(visit, a, 1U << (left.rank - 1))) {
        return NULL;
    }
    /* An outer product sums nothing. As element-wise work, a rotary model's angles stay fp32. */
    if (dp_size_is(left.sizes[left.rank - 1], 1)) {
        return dp_combine(visit, DP_MULTIPLY, a, b);
    }
    left.sizes[left.rank - 1] = right.sizes[right.rank - 2] = dp_fixed(1);
    const dp_dims dims = dp_broadcast_dims(visit, &left, &right);
    const dp_term *like = dp_common_rows(visit, (dp_term *[]){a, b}, 2);
    bool wide = !dp_is_compact(&dims) || (dims.rank == 2 && b->has_rows);
    dp_value first =
        dp_in_form(visit, a, dp_value_of(visit, a), a->has_rows ? dims.rank : left.rank, wide);
    dp_value second =
        dp_in_form(visit, b, dp_value_of(visit, b), b->has_rows ? dims.rank : right.rank, wide);
    return dp_visit_ok(visit)
               ? dp_result(visit, DP_REAL, &dims, dp_matmul(visit->module, first, second), like)
               : NULL;
}

dp_term *dp_multiply_matrices(dp_visit *visit, dp_term *a, dp_term *b) {
    if (!are_real(visit, a, b) ||
        !DP_NEED(visit, a->dims.rank > 0 && b->dims.rank > 0, "a scalar in a product")) {
        return NULL;
    }
    bool is_row = a->dims.rank == 1;
    bool is_column = b->dims.rank == 1;
    dp_term *left = dp_add_axes(visit, a, is_row, 0);
    dp_term *product = multiply_stacks(visit, left, dp_add_axes(visit, b, 0, is_column));
    if (product == NULL) {
        return NULL;
    }
    dp_dims dims = product->dims;
    if (is_row) {
        dims.sizes[dims.rank - 2] = dims.sizes[dims.rank - 1];
    }
    dims.rank -= is_row + is_column;
    return dp_reshape_term(visit, product, &dims);
}

/* Whether it can be a layer's parameter of the shape of the axes of `dims` from `axis` on. */
static bool fits_axes(const dp_term *term, const dp_dims *dims, int32_t axis) {
    bool fits = term != NULL && term->element == DP_REAL && !term->has_rows &&
                term->dims.rank == dims->rank - axis;
    for (int32_t i = 0; fits && i < term->dims.rank; i++) {
        fits = dp_is_fixed(term->dims.sizes[i]) &&
               dp_sizes_equal(term->dims.sizes[i], dims->sizes[axis + i]);
    }
    return fits;
}

dp_term *dp_scale_and_shift(dp_visit *visit, dp_term *x, dp_term *scale, dp_term *bias) {
    x = scale != NULL ? dp_combine(visit, DP_MULTIPLY, x, scale) : x;
    return bias != NULL ? dp_combine(visit, DP_ADD, x, bias) : x;
}

dp_term *dp_linear_term(dp_visit *visit, dp_term *x, dp_term *weight, dp_term *bias) {
    if (!are_real(visit, x, weight)) {
        return NULL;
    }
    int32_t last = x->dims.rank - 1;
    if (last < 0 || !x->has_rows || weight->has_rows || dp_fixed_count(&weight->dims) < 0 ||
        !dp_sizes_equal(x->dims.sizes[last], weight->dims.sizes[1])) {
        x = dp_multiply_matrices(visit, x, dp_swap_axes(visit, weight, 0, 1));
        return dp_scale_and_shift(visit, x, NULL, bias);
    }
    dp_dims dims = x->dims;
    dims.sizes[last] = weight->dims.sizes[0];
    bool takes_bias = fits_axes(bias, &dims, last) && !bias->is_zero;
    dp_value input = dp_frame_of(visit, x, 1U << last).value;
    dp_value matrix = dp_value_of(visit, weight);
    dp_value addend = takes_bias ? dp_value_of(visit, bias) : dp_no_value();
    x = dp_result(visit, DP_REAL, &dims, dp_linear_using(visit->module, input, matrix, addend), x);
    return dp_scale_and_shift(visit, x, NULL, takes_bias ? NULL : bias);
}

dp_term *dp_layer_norm_term(dp_visit *visit, dp_term *x, int32_t axis, double epsilon,
                            dp_term *scale, dp_term *bias) {
    bool takes_scale = fits_axes(scale, &x->dims, axis);
    bool takes_bias = takes_scale && bias != scale && fits_axes(bias, &x->dims, axis);
    dp_value value = dp_frame_of(visit, x, dp_axes_from(axis, x->dims.rank)).value;
    dp_value weight = takes_scale ? dp_value_of(visit, scale) : dp_no_value();
    dp_value addend = takes_bias ? dp_value_of(visit, bias) : dp_no_value();
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    value = dp_layer_norm_using(
        visit->module, value, weight, addend,
        DP_LAYER_NORM_OPTIONS(.epsilon = dp_exactly(epsilon), .dimensions = x->dims.rank - axis));
    return dp_scale_and_shift(visit, dp_result(visit, DP_REAL, &x->dims, value, x),
                              takes_scale ? NULL : scale, takes_bias ? NULL : bias);
}

dp_term *dp_rms_norm_term(dp_visit *visit, dp_term *x, int32_t axis, double epsilon) {
    dp_value value = dp_frame_of(visit, x, dp_axes_from(axis, x->dims.rank)).value;
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    value = dp_rms_norm(visit->module, "rms norm", value,
                        DP_RMS_NORM_OPTIONS(.epsilon = dp_exactly(epsilon),
                                            .dimensions = x->dims.rank - axis, .no_affine = 1));
    return dp_result(visit, DP_REAL, &x->dims, value, x);
}
