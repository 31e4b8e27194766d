/* The stem has kernels of its own for all but its input's gradient, which is seldom wanted. */
#include "kernels/cuda/stem.h"
#include "runtime/cuda/conv2d_route.h"

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_shape *shape = &request->args->shape;
    size_t for_dx = 0;
    DP_TRY(dp_prepare_cudnn_input_gradient(queue, request->args, &for_dx));
    size_t for_dweight = dp_stem_scratch(queue, shape);
    *request->saved_bytes = dp_stem_saved_bytes(shape);
    *request->scratch_bytes = for_dx > for_dweight ? for_dx : for_dweight;
    return DP_OK;
}

static dp_conv2d_offer offer(const dp_queue *queue, const dp_conv2d_args *args) {
    return (dp_conv2d_offer){.copies_x = true, .y_parts = dp_stem_parts(queue, &args->shape)};
}

const dp_conv2d_route dp_stem_route = {.accepts = dp_stem_accepts,
                                       .prepare = prepare,
                                       .forward = dp_stem_forward,
                                       .input_gradient = dp_cudnn_input_gradient,
                                       .weight_gradient = dp_stem_weight_gradient,
                                       .offer = offer,
                                       .finishes = true};
