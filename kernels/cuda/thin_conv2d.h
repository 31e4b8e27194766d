/* Direct kernels for a first layer on grey images. So few inputs lie behind each output that tensor
 * cores gain nothing, and the time goes into moving the results. There is no input gradient. */
#ifndef DP_KERNELS_CUDA_THIN_CONV2D_H
#define DP_KERNELS_CUDA_THIN_CONV2D_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

bool dp_thin_conv2d_accepts(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_thin_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *request);
dp_status dp_thin_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_thin_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
