/* A linear layer's products when they are so small that latency is all that counts.
 *
 * Each `accepts` says whether its kernel can compute the product and is expected to be faster than
 * cuBLASLt. It reads no pointer's value. None of the kernels needs scratch. */
#ifndef DP_KERNELS_CUDA_SMALL_LINEAR_H
#define DP_KERNELS_CUDA_SMALL_LINEAR_H

#include "runtime/backend/kernels/linear.h"

DP_BEGIN_DECLARATIONS

/* On the tensor cores, in tf32 or bf16. */
bool dp_small_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_small_linear_forward(const dp_queue *queue, const dp_linear_args *args);

bool dp_small_linear_input_gradient_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_small_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args);

bool dp_small_linear_weight_gradient_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_small_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args);

/* In plain fp32 arithmetic, on any GPU. */
bool dp_few_rows_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_few_rows_linear_forward(const dp_queue *queue, const dp_linear_args *args);

DP_END_DECLARATIONS

#endif
