/* A linear layer's products through cuBLASLt, with plain kernels for what it does not fuse well.
 * These serve every shape, type and GPU. */
#ifndef DP_CUDA_BLAS_LINEAR_H
#define DP_CUDA_BLAS_LINEAR_H

#include "runtime/backend/kernels/linear.h"

dp_status dp_blas_linear_forward(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_blas_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_blas_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args);

/* With `stores_gradient`, this includes room for a weight gradient on its way to an update. */
size_t dp_blas_linear_scratch(const dp_linear_args *args, bool stores_gradient);

#endif
