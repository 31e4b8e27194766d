/* A bf16 convolution of 3 x 3 taps with a stride of 1, for sm_90a. It fetches each input 3 times
 * where cuDNN does 9 times, which tells when there are few channels, and its speed does not hang on
 * their number being round. */
#ifndef DP_KERNELS_CUDA_HOPPER_CONV3X3_H
#define DP_KERNELS_CUDA_HOPPER_CONV3X3_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

/* Whether the weight's gradient, at least, is expected to beat cuDNN's. */
bool dp_conv3x3_accepts(const dp_queue *queue, const dp_conv2d_shape *shape);

/* In how many parts y or dx is summed; 0 if the kernel cannot compute it. */
int64_t dp_conv3x3_parts(const dp_queue *queue, const dp_conv2d_shape *shape, bool of_dx);

size_t dp_conv3x3_scratch(const dp_queue *queue, const dp_conv2d_shape *shape);

/* This applies the bias and the ReLU too. */
dp_status dp_conv3x3_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_conv3x3_input_gradient(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_conv3x3_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
