/* A linear layer's bf16 products for sm_90a, with their element-wise neighbours fused in. Each
 * `accepts` tells whether its kernel can run the product and is expected to be the fastest way. */
#ifndef DP_KERNELS_CUDA_HOPPER_LINEAR_H
#define DP_KERNELS_CUDA_HOPPER_LINEAR_H

#include "runtime/backend/kernels/linear.h"

DP_BEGIN_DECLARATIONS

bool dp_hopper_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_hopper_linear_forward(const dp_queue *queue, const dp_linear_args *args);

bool dp_hopper_linear_input_gradient_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_hopper_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args);

/* Either of those two, with any activation. */
bool dp_hopper_linear_epilogue_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_hopper_linear_epilogue(const dp_queue *queue, const dp_linear_args *args);
size_t dp_hopper_linear_epilogue_scratch(const dp_linear_args *args);

bool dp_hopper_linear_weight_gradient_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_hopper_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args);

DP_END_DECLARATIONS

#endif
