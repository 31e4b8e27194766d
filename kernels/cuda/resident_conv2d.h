/* Tensor-core kernels for 3 × 3 convolutions of small bf16 images with few channels. A whole image
 * stays in a block's shared memory, and is transposed on its way in. At such sizes that is cheaper
 * than the separate transpositions that cuDNN needs. */
#ifndef DP_KERNELS_CUDA_RESIDENT_CONV2D_H
#define DP_KERNELS_CUDA_RESIDENT_CONV2D_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

bool dp_resident_conv2d_accepts(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_resident_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *request);
dp_status dp_resident_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_resident_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
