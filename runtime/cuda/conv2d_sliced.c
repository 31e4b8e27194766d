/* A small fp32 convolution's forward by a kernel of our own, and its gradients through cuDNN. */
#include "kernels/cuda/small/sliced.h"
#include "runtime/cuda/conv2d_route.h"

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    *request->saved_bytes = 0;
    *request->scratch_bytes = 0;
    const bool has_gradients = request->args->wants_dx || request->args->wants_dweight;
    return has_gradients ? dp_cudnn_route.prepare(queue, request) : DP_OK;
}

static dp_status weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return dp_cudnn_route.weight_gradient(queue, args);
}

const dp_conv2d_route dp_sliced_route = {
    dp_sliced_conv2d_accepts,           prepare,
    dp_sliced_conv2d_forward,           dp_cudnn_input_gradient,
    .weight_gradient = weight_gradient, .finishes = true};
