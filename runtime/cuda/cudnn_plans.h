/* A convolution's three products through cuDNN, on arrays with their channels last. */
#ifndef DP_CUDA_CUDNN_PLANS_H
#define DP_CUDA_CUDNN_PLANS_H

#include "runtime/backend/kernels/conv2d.h"
#include "runtime/cuda/cudnn_product.h"

/* The device's cudnnHandle_t, set to the queue's stream. Only a build with cuDNN has this. */
struct cudnnContext;
dp_status dp_cudnn_handle(const dp_queue *queue, struct cudnnContext **handle);

/* Makes the handle and the plan if they are new. */
dp_status dp_cudnn_prepare(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, size_t *workspace_bytes);

/* `arrays` are x, the weight and y, or their gradients. */
dp_status dp_cudnn_run(const dp_queue *queue, const dp_conv2d_shape *shape,
                       dp_cudnn_product product, const void *const arrays[3], void *workspace);

#endif
