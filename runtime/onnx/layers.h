/* Products and normalisation on terms, which both operators and recognised patterns build. */
#ifndef DP_ONNX_LAYERS_H
#define DP_ONNX_LAYERS_H

#include "runtime/onnx/elementwise.h"

/* NumPy's matmul. */
dp_term *dp_multiply_matrices(dp_visit *visit, dp_term *a, dp_term *b);

/* x·weightᵀ + bias, where the weight is a matrix. With no bias, `bias` is NULL. */
dp_term *dp_linear_term(dp_visit *visit, dp_term *x, dp_term *weight, dp_term *bias);

/* Whether a product with it on the right is a linear layer. The module then stores it transposed.
 */
static inline bool dp_is_weight_matrix(const dp_term *term) {
    return term != NULL && term->is_parameter && term->dims.rank == 2;
}

/* x·scale + bias, where either may be NULL. */
dp_term *dp_scale_and_shift(dp_visit *visit, dp_term *x, dp_term *scale, dp_term *bias);

/* Over the axes from `axis` on. The scale and the bias may be NULL. */
dp_term *dp_layer_norm_term(dp_visit *visit, dp_term *x, int32_t axis, double epsilon,
                            dp_term *scale, dp_term *bias);
dp_term *dp_rms_norm_term(dp_visit *visit, dp_term *x, int32_t axis, double epsilon);

/* For an option whose zero means the default. */
static inline double dp_exactly(double value) {
    return value == 0 ? DP_ZERO : value;
}

#endif
