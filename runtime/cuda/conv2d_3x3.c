/* Hopper's own 3 x 3 kernels. Where the weights do not fit in shared memory, y or dx is cuDNN's. */
#include "kernels/cuda/hopper/conv3x3.h"
#include "runtime/cuda/conv2d_route.h"

static dp_conv2d_offer offer(const dp_queue *queue, const dp_conv2d_args *args) {
    return (dp_conv2d_offer){.y_parts = dp_conv3x3_parts(queue, &args->shape, false),
                             .dx_parts = dp_conv3x3_parts(queue, &args->shape, true)};
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_offer own = offer(queue, request->args);
    const dp_conv2d_args left = {request->args->shape,
                                 .wants_dx = request->args->wants_dx && own.dx_parts == 0};
    size_t for_cudnn = 0;
    *request->saved_bytes = 0;
    DP_TRY(own.y_parts == 0
               ? dp_cudnn_route.prepare(
                     queue, &(dp_conv2d_request){&left, request->saved_bytes, &for_cudnn})
               : dp_prepare_cudnn_input_gradient(queue, &left, &for_cudnn));
    size_t for_dweight = request->args->wants_dweight ? dp_conv3x3_scratch(queue, &left.shape) : 0;
    *request->scratch_bytes = for_cudnn > for_dweight ? for_cudnn : for_dweight;
    return DP_OK;
}

static dp_status forward(const dp_queue *queue, const dp_conv2d_args *args) {
    if (offer(queue, args).y_parts > 0) {
        return dp_conv3x3_forward(queue, args);
    }
    DP_TRY(dp_cudnn_route.forward(queue, args));
    return dp_cuda_finish_conv2d(queue, args);
}

static dp_status input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return offer(queue, args).dx_parts > 0 ? dp_conv3x3_input_gradient(queue, args)
                                           : dp_cudnn_input_gradient(queue, args);
}

const dp_conv2d_route dp_3x3_route = {.accepts = dp_conv3x3_accepts,
                                      .prepare = prepare,
                                      .forward = forward,
                                      .input_gradient = input_gradient,
                                      .weight_gradient = dp_conv3x3_weight_gradient,
                                      .offer = offer,
                                      .finishes = true};
