/* Any convolution, through cuDNN. */
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/conv2d_route.h"
#include "runtime/cuda/cudnn_plans.h"

/* cuDNN writes the weight's gradient in the operands' type, so it goes through the scratch. */
static size_t gradient_bytes(const dp_conv2d_shape *shape) {
    return dp_align((size_t)dp_conv2d_weights(shape) * dp_dtype_size(shape->type));
}

/* cuDNN may add all of a weight's terms in one chain, whose rounding shows in fp32. So there it
 * gets the images in parts, of which this is the one from `first` on. Four keep the alignment. */
static dp_conv2d_shape part_from(const dp_queue *queue, const dp_conv2d_shape *shape,
                                 int64_t first) {
    enum { MOST_PARTS = 16, LEAST_TERMS = 8192 };
    dp_conv2d_shape part = *shape;
    if (shape->type == DP_F32 && !queue->tf32) {
        int64_t images =
            dp_max(shape->images / MOST_PARTS, LEAST_TERMS / dp_output_pixels(shape->window));
        part.images = dp_min(images / 4 * 4 + 4, shape->images - first);
    }
    return part;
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

dp_status dp_prepare_cudnn_gradients(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_shape *shape = &request->args->shape;
    *request->saved_bytes = 0;
    DP_TRY(dp_prepare_cudnn_input_gradient(queue, request->args, request->scratch_bytes));
    for (int64_t first = 0; request->args->wants_dweight && first < shape->images;) {
        const dp_conv2d_shape part = part_from(queue, shape, first);
        DP_TRY(make_room(queue, &part, DP_CUDNN_DWEIGHT, gradient_bytes(shape),
                         request->scratch_bytes));
        first += part.images;
    }
    return DP_OK;
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    DP_TRY(dp_prepare_cudnn_gradients(queue, request));
    return make_room(queue, &request->args->shape, DP_CUDNN_Y, 0, request->scratch_bytes);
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

dp_status dp_cudnn_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    const char *x = args->x;
    const char *dy = args->dy;
    for (int64_t first = 0; first < shape->images;) {
        const dp_conv2d_shape part = part_from(queue, shape, first);
        const void *const arrays[] = {x, args->scratch, dy};
        DP_TRY(dp_cudnn_run(queue, &part, DP_CUDNN_DWEIGHT, arrays,
                            (char *)args->scratch + gradient_bytes(shape)));
        const dp_convert_args widen = {
            .item_count = 1,
            .items = {{args->scratch, args->dweight, dp_conv2d_weights(shape), shape->type, DP_F32,
                       args->accumulate_dweight || first > 0}}};
        DP_TRY(dp_cuda_convert(queue, &widen));
        first += part.images;
        x += (size_t)dp_conv2d_inputs(&part) * dp_dtype_size(shape->type);
        dy += (size_t)dp_conv2d_outputs(&part) * dp_dtype_size(shape->type);
    }
    return DP_OK;
}

const dp_conv2d_route dp_cudnn_route = {NULL, prepare, forward, dp_cudnn_input_gradient,
                                        .weight_gradient = dp_cudnn_weight_gradient};
