/* Chooses a convolution's kernels. What it offers is done in passes of their own. That saves
 * nothing here, but gives a CPU the same plans as a GPU, so that tests with no GPU cover them. */
#include "kernels/cpu/depthwise.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/strips.h"
#include "runtime/backend/kernels/batch_norm.h"

/* For the BatchNorm before the convolution, or for the one after it. */
static dp_batch_norm_args norm_args(const dp_conv2d_args *args, bool before) {
    const dp_conv2d_shape *shape = &args->shape;
    int64_t pixels = before ? dp_input_pixels(shape->window) : dp_output_pixels(shape->window);
    return (dp_batch_norm_args){.type = shape->type,
                                .rows = shape->images * pixels,
                                .channels = before ? shape->in : shape->out,
                                .inner = 1,
                                .replicas = 1,
                                .scratch = args->scratch};
}

static bool copies_x(const dp_conv2d_shape *shape) {
    const int32_t colours = 3;
    return shape->in == colours;
}

static void copy_x(const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    int64_t plane = args->x_is_planar ? dp_input_pixels(shape->window) : 1;
    for (int64_t first = 0; first < dp_conv2d_inputs(shape); first += plane * shape->in) {
        for (int64_t channel = 0; channel < shape->in; channel++) {
            for (int64_t pixel = 0; pixel < plane; pixel++) {
                dp_store(args->saved, shape->type, first + pixel * shape->in + channel,
                         dp_load(args->x, shape->type, first + channel * plane + pixel));
            }
        }
    }
}

static dp_conv2d_args with_own_x(const dp_conv2d_args *args) {
    dp_conv2d_args own = *args;
    own.x = copies_x(&args->shape) ? args->saved : args->x;
    return own;
}

dp_conv2d_offer dp_cpu_conv2d_offer(const dp_queue *queue, const dp_conv2d_args *args) {
    (void)queue;
    bool is_pointwise = dp_window_taps(args->shape.window) == 1;
    return (dp_conv2d_offer){copies_x(&args->shape), is_pointwise, is_pointwise};
}

dp_status dp_cpu_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *args) {
    const dp_conv2d_shape *shape = &args->args->shape;
    size_t most = dp_is_depthwise(shape) ? dp_cpu_depthwise_scratch(shape)
                                         : dp_cpu_strips_scratch(args->args);
    for (int before = 0; before < 2; before++) {
        const dp_batch_norm_args norm = norm_args(args->args, before);
        most = (size_t)dp_max((int64_t)most, (int64_t)dp_cpu_batch_norm_scratch(queue, &norm));
    }
    *args->saved_bytes =
        copies_x(shape) ? (size_t)dp_conv2d_inputs(shape) * dp_dtype_size(shape->type) : 0;
    *args->scratch_bytes = most;
    return DP_OK;
}

dp_status dp_cpu_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_args own = with_own_x(args);
    if (copies_x(&own.shape)) {
        copy_x(args);
    }
    (dp_is_depthwise(&own.shape) ? dp_cpu_depthwise_forward : dp_cpu_strips_forward)(queue, &own);
    dp_batch_norm_args norm = norm_args(args, false);
    norm.x = args->y;
    norm.moments = args->parts;
    return args->parts != NULL ? dp_cpu_batch_norm_moments(queue, &norm) : DP_OK;
}

dp_status dp_cpu_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_args own = with_own_x(args);
    (dp_is_depthwise(&own.shape) ? dp_cpu_depthwise_backward : dp_cpu_strips_backward)(queue, &own);
    if (args->norm.sums == NULL) {
        return DP_OK;
    }
    dp_batch_norm_args norm = norm_args(args, true);
    norm.x = args->norm.x;
    norm.mask = (uint8_t *)args->norm.mask;
    norm.maps = (dp_channel_map *)args->norm.maps;
    norm.sums = args->norm.sums;
    norm.dy = norm.dresidual = args->dx;
    DP_TRY(dp_cpu_batch_norm_sums(queue, &norm));
    return dp_cpu_batch_norm_backward(queue, &norm);
}

DP_VECTORISED static void finish_pixels(const void *context, int64_t begin, int64_t end) {
    const dp_conv2d_args args = *(const dp_conv2d_args *)context;
    for (int64_t first = begin * args.shape.out; first < end * args.shape.out;
         first += args.shape.out) {
        for (int64_t i = 0; i < args.shape.out; i++) {
            float y = dp_load(args.y, args.shape.type, first + i) +
                      (args.bias != NULL ? args.bias[i] : 0);
            dp_store(args.y, args.shape.type, first + i, !args.relu || dp_passes_relu(y) ? y : 0);
        }
    }
}

dp_status dp_cpu_finish_conv2d(const dp_queue *queue, const dp_conv2d_args *args) {
    dp_share_loop(queue, args->shape.images * dp_output_pixels(args->shape.window),
                  dp_row_grain(args->shape.out), finish_pixels, args);
    return DP_OK;
}
