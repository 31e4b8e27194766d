/* Any convolution, through cuDNN. */
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/conv2d_route.h"
#include "runtime/cuda/cudnn_plans.h"

/* cuDNN writes the weight's gradient in the operands' type, so it goes through the scratch. */
static size_t gradient_bytes(const dp_conv2d_shape *shape) {
    return dp_align((size_t)dp_conv2d_weights(shape) * dp_dtype_size(shape->type));
}

/* Raises `most` to what the product needs, with `before` bytes ahead of its workspace. */
static dp_status make_room(const dp_queue *queue, const dp_conv2d_shape *shape,
                           dp_cudnn_product product, size_t before, size_t *most) {
    size_t bytes = 0;
    DP_TRY(dp_cudnn_prepare(queue, shape, product, &bytes));
    *most = before + bytes > *most ? before + bytes : *most;
    return DP_OK;
}

dp_status dp_prepare_cudnn_input_gradient(const dp_queue *queue, const dp_conv2d_args *args,
                                          size_t *scratch_bytes) {
    *scratch_bytes = 0;
    if (!args->wants_dx) {
        return DP_OK;
    }
    DP_TRY(make_room(queue, &args->shape, DP_CUDNN_DX, 0, scratch_bytes));
    return make_room(queue, &args->shape, DP_CUDNN_ADD_TO_DX, 0, scratch_bytes);
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_shape *shape = &request->args->shape;
    *request->saved_bytes = 0;
    DP_TRY(dp_prepare_cudnn_input_gradient(queue, request->args, request->scratch_bytes));
    if (request->args->wants_dweight) {
        DP_TRY(make_room(queue, shape, DP_CUDNN_DWEIGHT, gradient_bytes(shape),
                         request->scratch_bytes));
    }
    return make_room(queue, shape, DP_CUDNN_Y, 0, request->scratch_bytes);
}

static dp_status forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const void *const arrays[] = {args->x, args->weight, args->y};
    return dp_cudnn_run(queue, &args->shape, DP_CUDNN_Y, arrays, args->scratch);
}

dp_status dp_cudnn_input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const void *const arrays[] = {args->dx, args->weight, args->dy};
    return dp_cudnn_run(queue, &args->shape, args->accumulate_dx ? DP_CUDNN_ADD_TO_DX : DP_CUDNN_DX,
                        arrays, args->scratch);
}

static dp_status weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    const void *const arrays[] = {args->x, args->scratch, args->dy};
    DP_TRY(dp_cudnn_run(queue, shape, DP_CUDNN_DWEIGHT, arrays,
                        (char *)args->scratch + gradient_bytes(shape)));
    const dp_convert_args widen = {
        .item_count = 1,
        .items = {{args->scratch, args->dweight, dp_conv2d_weights(shape), shape->type, DP_F32,
                   args->accumulate_dweight}}};
    return dp_cuda_convert(queue, &widen);
}

const dp_conv2d_route dp_cudnn_route = {NULL, prepare, forward, dp_cudnn_input_gradient,
                                        .weight_gradient = weight_gradient};
