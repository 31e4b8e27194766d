/* The ways to compute a convolution's three products. */
#ifndef DP_CUDA_CONV2D_ROUTE_H
#define DP_CUDA_CONV2D_ROUTE_H

#include "kernels/cuda/conv2d_parts.h"
#include "runtime/backend/kernels/conv2d.h"

typedef dp_status (*dp_conv2d_product)(const dp_queue *queue, const dp_conv2d_args *args);

typedef struct dp_conv2d_route {
    bool (*accepts)(const dp_queue *queue, const dp_conv2d_shape *shape); /* NULL: everything */
    dp_status (*prepare)(const dp_queue *queue, const dp_conv2d_request *request);
    dp_conv2d_product forward;
    dp_conv2d_product input_gradient;
    dp_conv2d_product weight_gradient;
    dp_conv2d_offer (*offer)(const dp_queue *queue, const dp_conv2d_args *args); /* or NULL */
    bool finishes; /* forward applies the bias and the ReLU itself */
} dp_conv2d_route;

extern const dp_conv2d_route dp_stem_route;
extern const dp_conv2d_route dp_pointwise_route;
extern const dp_conv2d_route dp_3x3_route;
extern const dp_conv2d_route dp_few_channels_route;
extern const dp_conv2d_route dp_joined_groups_route;
extern const dp_conv2d_route dp_sliced_route;
extern const dp_conv2d_route dp_cudnn_route;

/* The route's forward, then the bias and the ReLU if it left them. */
static inline dp_status dp_finished_forward(const dp_queue *queue, const dp_conv2d_route *route,
                                            const dp_conv2d_args *args) {
    DP_TRY(route->forward(queue, args));
    return route->finishes ? DP_OK : dp_cuda_finish_conv2d(queue, args);
}

/* For routes that leave dx to cuDNN. The scratch is none if dx is not wanted. */
dp_status dp_prepare_cudnn_input_gradient(const dp_queue *queue, const dp_conv2d_args *args,
                                          size_t *scratch_bytes);
dp_status dp_cudnn_input_gradient(const dp_queue *queue, const dp_conv2d_args *args);

/* For a route that leaves it both gradients. */
dp_status dp_prepare_cudnn_gradients(const dp_queue *queue, const dp_conv2d_request *request);
dp_status dp_cudnn_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args);

#endif
