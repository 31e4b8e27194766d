/* Depthwise convolution, which has too little arithmetic for tensor cores. None of these sees the
 * bias or the ReLU. */
#ifndef DP_KERNELS_CUDA_DEPTHWISE_H
#define DP_KERNELS_CUDA_DEPTHWISE_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

size_t dp_depthwise_scratch(const dp_queue *queue, const dp_conv2d_shape *shape);
dp_status dp_depthwise_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_depthwise_input_gradient(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_depthwise_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
