#include "runtime/onnx/patterns.h"

#include "runtime/base/memory.h"
#include "runtime/onnx/attention.h"
#include "runtime/onnx/layers.h"
#include "runtime/onnx/origins.h"

#include <dpar/dpar.h>
#include <math.h>

/* Tries `side` as the first of two inputs whose order does not matter. NULL if it does not match.
 */
typedef dp_term *(*pattern)(dp_visit *visit, dp_term *result, int32_t side);

/* x·Wᵀ or x·W, with or without a bias. */
static dp_term *linear(dp_visit *visit, dp_term *result, int32_t side) {
    dp_term *bias = dp_source(result, "Add", 1 - side);
    dp_term *product = bias != NULL ? dp_source(result, "Add", side) : result;
    dp_term *matrix = dp_source(product, "MatMul", 1);
    if (bias != NULL && !bias->is_parameter) {
        return NULL;
    }
    dp_term *weight = dp_is_weight_matrix(matrix) ? dp_swap_axes(visit, matrix, 0, 1)
                                                  : dp_untransposed(matrix, (int64_t[]){1, 0}, 2);
    return weight != NULL && !weight->has_rows
               ? dp_linear_term(visit, product->sources[0], weight, bias)
               : NULL;
}

static dp_term *apply(dp_visit *visit, dp_value (*function)(dp_module *, dp_value), dp_term *x,
                      double factor) {
    x = dp_result(visit, DP_REAL, &x->dims, function(visit->module, dp_value_of(visit, x)), x);
    return dp_combine(visit, DP_MULTIPLY, x, dp_known_real(visit, factor));
}

static dp_term *silu(dp_visit *visit, dp_term *result, int32_t side) {
    dp_term *x = dp_source(result, "Mul", side);
    return x != NULL && dp_source(dp_source(result, "Mul", 1 - side), "Sigmoid", 0) == x
               ? apply(visit, dp_silu, x, 1)
               : NULL;
}

/* Whether the term is `x` times about `factor`. */
static bool is_multiple(dp_term *term, const dp_term *x, double factor) {
    double actual = 1;
    return term != NULL && dp_unscaled(term, &actual) == x && dp_is_about(actual, factor);
}

static bool is_power(const dp_term *term, const dp_term *x, double exponent) {
    return dp_source(term, "Pow", 0) == x && dp_scalar_of(term->sources[1]) == exponent;
}

static bool is_square(const dp_term *term, const dp_term *x) {
    return is_power(term, x, 2) || (dp_source(term, "Mul", 0) == x && term->sources[1] == x);
}

/* √(2/π) · (x + 0.044715 x³) */
static bool is_cubic(dp_term *term, const dp_term *x) {
    double outer = 1;
    const dp_term *sum = dp_unscaled(term, &outer);
    for (int32_t side = 0; side < 2 && dp_is_about(outer, sqrt(M_2_PI)); side++) {
        double inner = 1;
        const dp_term *cube = dp_unscaled(dp_source(sum, "Add", 1 - side), &inner);
        bool is_cube = is_power(cube, x, 3) ||
                       (dp_source(cube, "Mul", 0) == x && is_square(cube->sources[1], x));
        if (dp_source(sum, "Add", side) == x && is_cube && dp_is_about(inner, 0.044715)) {
            return true;
        }
    }
    return false;
}

/* x · (1 + erf or tanh of it), with the half wherever the exporter put it. */
static dp_term *gelu(dp_visit *visit, dp_term *result, int32_t side) {
    double factor = 2;
    double one = 0;
    const dp_term *product = dp_unscaled(result, &factor);
    dp_term *x = dp_unscaled(dp_source(product, "Mul", side), &factor);
    dp_term *gate = dp_unscaled(dp_source(product, "Mul", 1 - side), &factor);
    const dp_term *curve = dp_beside_scalar(gate, "Add", &one);
    if (curve == NULL || one != 1 || factor != 1) {
        return NULL;
    }
    if (is_multiple(dp_source(curve, "Erf", 0), x, M_SQRT1_2)) {
        return apply(visit, dp_gelu, x, 1);
    }
    return is_cubic(dp_source(curve, "Tanh", 0), x) ? apply(visit, dp_gelu_tanh, x, 1) : NULL;
}

/* What the term is the mean of, over its last axis alone, which it keeps. */
static dp_term *averaged(const dp_term *term) {
    dp_term *x = dp_source(term, "ReduceMean", 0);
    if (x == NULL || x->dims.rank == 0 || !dp_is_fixed(x->dims.sizes[x->dims.rank - 1])) {
        return NULL;
    }
    dp_dims kept = x->dims;
    kept.sizes[kept.rank - 1] = dp_fixed(1);
    return dp_dims_equal(&kept, &term->dims) ? x : NULL;
}

/* The x of x / √(mean(x²) + epsilon), which may be written as a product with a reciprocal. */
static dp_term *divided_by_its_rms(const dp_term *term, double *epsilon) {
    dp_term *x = dp_source(term, "Div", 0);
    const dp_term *root = dp_source(term, "Div", 1);
    if (x == NULL) {
        const dp_term *inverse = dp_source(term, "Mul", 1);
        x = dp_source(term, "Mul", 0);
        root = dp_scalar_of(dp_source(inverse, "Div", 0)) == 1
                   ? inverse->sources[1]
                   : dp_source(inverse, "Reciprocal", 0);
    }
    const dp_term *mean = dp_beside_scalar(dp_source(root, "Sqrt", 0), "Add", epsilon);
    return x != NULL && is_square(averaged(mean), x) && *epsilon >= 0 && isfinite(*epsilon) ? x
                                                                                            : NULL;
}

static dp_term *centred_from(const dp_term *term) {
    dp_term *x = dp_source(term, "Sub", 0);
    return x != NULL && averaged(term->sources[1]) == x ? x : NULL;
}

static dp_term *bare_norm(dp_visit *visit, dp_term *result, int32_t side) {
    double epsilon = 0;
    dp_term *x = side == 0 ? divided_by_its_rms(result, &epsilon) : NULL;
    if (x == NULL) {
        return NULL;
    }
    int32_t last = x->dims.rank - 1;
    return centred_from(x) != NULL
               ? dp_layer_norm_term(visit, centred_from(x), last, epsilon, NULL, NULL)
               : dp_rms_norm_term(visit, x, last, epsilon);
}

static dp_term *affine_layer_norm(dp_visit *visit, dp_term *result, int32_t side) {
    const dp_term *scaled = dp_source(result, "Add", side);
    for (int32_t i = 0; i < 2; i++) {
        double epsilon = 0;
        dp_term *x = centred_from(divided_by_its_rms(dp_source(scaled, "Mul", i), &epsilon));
        if (x != NULL) {
            return dp_layer_norm_term(visit, x, x->dims.rank - 1, epsilon, scaled->sources[1 - i],
                                      result->sources[1 - side]);
        }
    }
    return NULL;
}

static dp_term *attention(dp_visit *visit, dp_term *result, int32_t side) {
    return side == 0 ? dp_recognise_attention(visit, result) : NULL;
}

dp_term *dp_recognise(dp_visit *visit, dp_term *result) {
    static const pattern patterns[] = {linear, silu, gelu, bare_norm, affine_layer_norm, attention};
    if (result == NULL || result->element != DP_REAL || !result->has_rows) {
        return result;
    }
    for (size_t i = 0; i < 2 * DP_LENGTH(patterns) && dp_visit_ok(visit); i++) {
        dp_term *whole = patterns[i / 2](visit, result, (int32_t)(i % 2));
        if (whole != NULL) {
            return whole;
        }
    }
    return result;
}
