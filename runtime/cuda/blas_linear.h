/* A linear layer's products through cuBLASLt, which serves every shape, type and GPU. */
#ifndef DP_CUDA_BLAS_LINEAR_H
#define DP_CUDA_BLAS_LINEAR_H

#include "runtime/backend/kernels/linear.h"

dp_status dp_blas_linear_forward(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_blas_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_blas_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args);

bool dp_blas_linear_takes(const dp_linear_args *args);
size_t dp_blas_linear_scratch(const dp_linear_args *args);

#endif
