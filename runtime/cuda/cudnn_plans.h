/* A convolution's three products through cuDNN, on arrays with their channels last. */
#ifndef DP_CUDA_CUDNN_PLANS_H
#define DP_CUDA_CUDNN_PLANS_H

#include "runtime/backend/kernels/conv2d.h"

/* A device's cuDNN handle, and the plans made with it. */
typedef struct dp_cudnn dp_cudnn;

/* Named after the array that it writes. */
typedef enum dp_cudnn_product { DP_CUDNN_X, DP_CUDNN_WEIGHT, DP_CUDNN_Y } dp_cudnn_product;

/* Makes the handle and the plan if they are new. */
dp_status dp_cudnn_prepare(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, size_t *workspace_bytes);

/* `arrays` are x, the weight and y, or their gradients. */
dp_status dp_cudnn_run(const dp_queue *queue, const dp_conv2d_shape *shape,
                       dp_cudnn_product product, void *const arrays[3], void *workspace);

void dp_cudnn_close(dp_cudnn *cudnn);

#endif
