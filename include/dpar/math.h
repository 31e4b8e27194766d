/* Maths on the values of a graph, with PyTorch's results. These are builder functions: see module.h
 * for how they report errors.
 *
 * Operands broadcast as in NumPy: shapes line up at their ends, and a dimension that is missing or
 * of size 1 is repeated. A `dimension` counts from 0, which is the batch in a value that has rows,
 * or back from -1. A replica sees only its own rows, so whatever would mix rows is refused. */
#ifndef DPAR_MATH_H
#define DPAR_MATH_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* Constants have no rows and no gradient, and no checkpoint holds them. `values` is copied; `count`
 * is its length, which must be the number of elements in `shape`. */
DP_API dp_value dp_scalar(dp_module *module, double value);
DP_API dp_value dp_constant(dp_module *module, dp_shape shape, const float *values, int64_t count);
DP_API dp_value dp_integer_constant(dp_module *module, dp_shape shape, const int64_t *values,
                                    int64_t count);

/* The integers 0 to `count` - 1, with no rows. `count` may be a size that varies. */
DP_API dp_value dp_positions(dp_module *module, int64_t count);

/* To DP_F32 or, towards zero, to DP_I64. At bf16 precision a value that was cast to DP_F32 is not
 * rounded, nor is element-wise work on it. */
DP_API dp_value dp_cast(dp_module *module, dp_value x, dp_dtype dtype);

/* The same elements, with no gradient: PyTorch's detach. */
DP_API dp_value dp_stop_gradient(dp_module *module, dp_value x);

/* These take floating-point values, as dp_add and dp_multiply in layers.h do. */
DP_API dp_value dp_subtract(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_divide(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_power(dp_module *module, dp_value base, dp_value exponent);
DP_API dp_value dp_maximum(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_minimum(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_negate(dp_module *module, dp_value x);
DP_API dp_value dp_exp(dp_module *module, dp_value x);
DP_API dp_value dp_log(dp_module *module, dp_value x);
DP_API dp_value dp_sqrt(dp_module *module, dp_value x);
DP_API dp_value dp_abs(dp_module *module, dp_value x);
DP_API dp_value dp_sin(dp_module *module, dp_value x);
DP_API dp_value dp_cos(dp_module *module, dp_value x);

/* Either bound may be infinite. */
DP_API dp_value dp_clamp(dp_module *module, dp_value x, double lowest, double highest);

/* More activations. */
DP_API dp_value dp_silu(dp_module *module, dp_value x);
DP_API dp_value dp_gelu_tanh(dp_module *module, dp_value x); /* GELU's approximation by tanh */
DP_API dp_value dp_leaky_relu(dp_module *module, dp_value x, double negative_slope);
DP_API dp_value dp_hard_swish(dp_module *module, dp_value x);
DP_API dp_value dp_softplus(dp_module *module, dp_value x); /* log(1 + exp(x)) */

/* The SiLU of the last dimension's first half, times its second half. It lets one linear layer give
 * both projections of a gated feed-forward block. That dimension's size is even and fixed. */
DP_API dp_value dp_swiglu(dp_module *module, dp_value x);

/* Floating-point ones and zeros, with no gradient. Integers are compared in fp32, which is exact up
 * to 2^24. */
DP_API dp_value dp_equal(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_not_equal(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_less(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_less_equal(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_greater(dp_module *module, dp_value a, dp_value b);
DP_API dp_value dp_greater_equal(dp_module *module, dp_value a, dp_value b);

/* `a` where `condition` is not zero, and `b` elsewhere. Only `condition` may hold integers. */
DP_API dp_value dp_where(dp_module *module, dp_value condition, dp_value a, dp_value b);

typedef enum dp_reduced_dimensions {
    DP_DROP_DIMENSIONS = 0,
    DP_KEEP_DIMENSIONS = 1 /* with size 1, so that the result broadcasts to the input */
} dp_reduced_dimensions;

/* Over `count` different dimensions, at least one. Equal extremes share the gradient, as in
 * PyTorch's amax. */
DP_API dp_value dp_reduce_sum(dp_module *module, dp_value x, const int32_t *dimensions,
                              int32_t count, dp_reduced_dimensions reduced);
DP_API dp_value dp_reduce_mean(dp_module *module, dp_value x, const int32_t *dimensions,
                               int32_t count, dp_reduced_dimensions reduced);
DP_API dp_value dp_reduce_max(dp_module *module, dp_value x, const int32_t *dimensions,
                              int32_t count, dp_reduced_dimensions reduced);
DP_API dp_value dp_reduce_min(dp_module *module, dp_value x, const int32_t *dimensions,
                              int32_t count, dp_reduced_dimensions reduced);

/* The index of the first largest element along `dimension`, which is dropped. */
DP_API dp_value dp_argmax(dp_module *module, dp_value x, int32_t dimension);

/* [..., m, k] by [..., k, n], so neither may be a vector. The leading dimensions broadcast. */
DP_API dp_value dp_matmul(dp_module *module, dp_value a, dp_value b);

/* The elements of `x` that the integers in `indices` name along `dimension`: PyTorch's gather. The
 * other dimensions broadcast, and the ranks are equal. An index out of range is an error, reported
 * as dp_embedding reports one. */
DP_API dp_value dp_take_along(dp_module *module, dp_value x, dp_value indices, int32_t dimension);

/* x divided by its length along `dimension`, or by 1e-12 if that is more. */
DP_API dp_value dp_l2_normalize(dp_module *module, dp_value x, int32_t dimension);

DP_END_DECLARATIONS

#endif
