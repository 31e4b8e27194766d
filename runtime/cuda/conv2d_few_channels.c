/* Tensor cores need at least eight channels, which a network's first layer lacks. So neighbouring
 * pixels become the channels of one, and a smaller window slides over those with a stride of 1. */
#include "kernels/cuda/conv2d_parts.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/conv2d_route.h"

enum { CHANNEL_UNIT = 8, SMALL_DEPTH = 64, MOST_DEPTH = 4096 };

typedef struct rewrite {
    dp_patches x;
    dp_patches weight;
    dp_conv2d_shape shape; /* of the convolution of the two sets of patches */
} rewrite;

/* A patch spans the whole window, or else one stride of it. */
static void rewrite_axis(dp_axis axis, bool whole, dp_axis *x, dp_axis *weight, dp_axis *inner) {
    int32_t span = whole || axis.dilation > 1 || axis.stride > axis.taps ? axis.taps : axis.stride;
    int32_t taps = (int32_t)dp_divide_up(axis.taps, span);
    *inner = (dp_axis){axis.out + taps - 1, axis.out, taps, 1, 0, 1};
    *x = (dp_axis){axis.in, inner->in, span, axis.stride, axis.padding, axis.dilation};
    *weight = (dp_axis){axis.taps, taps, span, span, 0, 1};
}

static rewrite rewrite_of(const dp_conv2d_shape *shape) {
    rewrite made = {{shape->type, shape->images, .channels = shape->in},
                    {shape->type, shape->out, .channels = shape->in},
                    *shape};
    bool is_small = dp_conv2d_depth(shape) <= SMALL_DEPTH;
    rewrite_axis(shape->window.down, is_small, &made.x.window.down, &made.weight.window.down,
                 &made.shape.window.down);
    rewrite_axis(shape->window.across, true, &made.x.window.across, &made.weight.window.across,
                 &made.shape.window.across);
    int64_t depth = dp_min(dp_window_taps(made.x.window) * shape->in, MOST_DEPTH + 1);
    made.shape.in = (int32_t)dp_divide_up(depth, CHANNEL_UNIT) * CHANNEL_UNIT;
    made.x.depth = made.weight.depth = made.shape.in;
    return made;
}

static bool accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    double padded_image = (down.in + 2.0 * down.padding) * (across.in + 2.0 * across.padding);
    (void)queue;
    return shape->groups == 1 && shape->in < CHANNEL_UNIT &&
           padded_image * shape->in <= INT32_MAX / 4 && rewrite_of(shape).shape.in <= MOST_DEPTH;
}

/* The patches have one group and at least eight channels, which the other routes do not take. */
static const dp_conv2d_route *inner_route(const dp_queue *queue, const dp_conv2d_shape *shape) {
    if (dp_pointwise_route.accepts(queue, shape)) {
        return &dp_pointwise_route;
    }
    if (dp_sliced_route.accepts(queue, shape)) {
        return &dp_sliced_route;
    }
    return dp_3x3_route.accepts(queue, shape) ? &dp_3x3_route : &dp_cudnn_route;
}

/* `saved` holds the patches of x. The scratch holds those of the weight or of its gradient, and
 * then the inner convolution's own. */
static size_t weight_bytes(const rewrite *made) {
    return dp_align((size_t)dp_conv2d_weights(&made->shape) * sizeof(float));
}

static dp_conv2d_args inner_args(const dp_conv2d_args *args, const rewrite *made) {
    return (dp_conv2d_args){made->shape,
                            .x = args->saved,
                            .weight = args->scratch,
                            .y = args->y,
                            .dy = args->dy,
                            .dweight = args->scratch,
                            .scratch = (char *)args->scratch + weight_bytes(made)};
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_args *args = request->args;
    const rewrite made = rewrite_of(&args->shape);
    size_t for_dx = 0;
    DP_TRY(dp_prepare_cudnn_input_gradient(queue, args, &for_dx));
    size_t inner_bytes = 0;
    const dp_conv2d_args inner = {made.shape, .wants_dweight = args->wants_dweight};
    DP_TRY(inner_route(queue, &made.shape)
               ->prepare(queue, &(dp_conv2d_request){&inner, request->saved_bytes, &inner_bytes}));
    *request->saved_bytes = (size_t)dp_conv2d_inputs(&made.shape) * dp_dtype_size(made.shape.type);
    *request->scratch_bytes =
        (size_t)dp_max((int64_t)(weight_bytes(&made) + inner_bytes), (int64_t)for_dx);
    return DP_OK;
}

static dp_status forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const rewrite made = rewrite_of(&args->shape);
    dp_conv2d_args inner = inner_args(args, &made);
    inner.bias = args->bias;
    inner.relu = args->relu;
    DP_TRY(dp_cuda_unfold(queue, &made.weight, args->weight, args->scratch));
    DP_TRY(dp_cuda_unfold(queue, &made.x, args->x, args->saved));
    return dp_finished_forward(queue, inner_route(queue, &made.shape), &inner);
}

static dp_status weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const rewrite made = rewrite_of(&args->shape);
    const dp_conv2d_args inner = inner_args(args, &made);
    DP_TRY(inner_route(queue, &made.shape)->weight_gradient(queue, &inner));
    return dp_cuda_fold(queue, &made.weight, inner.dweight, args->dweight,
                        args->accumulate_dweight);
}

const dp_conv2d_route dp_few_channels_route = {
    accepts, prepare, forward, dp_cudnn_input_gradient, weight_gradient, .finishes = true};
