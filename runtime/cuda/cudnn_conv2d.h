/* Any convolution, through cuDNN. */
#ifndef DP_CUDA_CUDNN_CONV2D_H
#define DP_CUDA_CUDNN_CONV2D_H

#include "runtime/backend/kernels/conv2d.h"

dp_status dp_cudnn_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *request);
dp_status dp_cudnn_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_cudnn_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args);

#endif
