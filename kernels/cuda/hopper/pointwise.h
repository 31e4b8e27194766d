/* The bf16 products of a 1 x 1 convolution for sm_90a, with the sums of the BatchNorm beside it. */
#ifndef DP_KERNELS_CUDA_HOPPER_POINTWISE_H
#define DP_KERNELS_CUDA_HOPPER_POINTWISE_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

/* In how many parts a result of `columns` channels is summed; 0 if these kernels do not suit it. */
int64_t dp_hopper_pointwise_parts(const dp_queue *queue, const dp_conv2d_shape *shape,
                                  int32_t columns);

/* Each needs somewhere to put its parts. Forward applies no bias or ReLU. */
dp_status dp_hopper_pointwise_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_hopper_pointwise_input_gradient(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
