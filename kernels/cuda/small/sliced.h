/* Forward in plain fp32 for a product with too few results to fill the GPU, as one image or one
 * sentence has. Each `accepts` reads no pointer's value, and neither kernel needs scratch. */
#ifndef DP_KERNELS_CUDA_SMALL_SLICED_H
#define DP_KERNELS_CUDA_SMALL_SLICED_H

#include "runtime/backend/kernels/conv2d.h"
#include "runtime/backend/kernels/linear.h"

DP_BEGIN_DECLARATIONS

bool dp_sliced_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args);
dp_status dp_sliced_linear_forward(const dp_queue *queue, const dp_linear_args *args);

/* It applies the bias and the ReLU. */
bool dp_sliced_conv2d_accepts(const dp_queue *queue, const dp_conv2d_shape *shape);
dp_status dp_sliced_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
