/* Transposed convolution, as the products of the convolution that goes the other way, from y to x,
 * with the same weight. Forward is that one's input gradient, and x's gradient is its forward. */
#include "runtime/backend/kernels/conv2d.h"
#include "runtime/base/sized.h"
#include "runtime/layers/conv2d.h"
#include "runtime/layers/resample.h"
#include "runtime/layers/weighted_sum.h"
#include "runtime/layers/window.h"

#include <inttypes.h>

enum { X, WEIGHT, BIAS };

/* Gives the zeros their defaults, and checks what needs no shape. */
static dp_status read_options(const dp_conv_transpose2d_options *options,
                              dp_conv_transpose2d_options *settings) {
    DP_TRY(DP_READ_OPTIONS(options, *settings));
    settings->groups = dp_or_default(settings->groups, 1);
    for (int i = 0; i < 2; i++) {
        settings->stride[i] = dp_or_default(settings->stride[i], 1);
        settings->dilation[i] = dp_or_default(settings->dilation[i], 1);
        DP_TRY(dp_check_window_size("`stride`", settings->stride[i], 1));
        DP_TRY(dp_check_window_size("`padding`", settings->padding[i], 0));
        DP_TRY(dp_check_window_size("`dilation`", settings->dilation[i], 1));
        DP_REQUIRE(settings->output_padding[i] >= 0 &&
                       settings->output_padding[i] <
                           dp_max(settings->stride[i], settings->dilation[i]),
                   "`output_padding` is %" PRId64
                   ", but must be 0 or more, and less than the stride or the dilation",
                   settings->output_padding[i]);
    }
    return dp_check_window_size("`groups`", settings->groups, 1);
}

static dp_status check_input(dp_shape x) {
    DP_TRY(dp_check_images(x));
    DP_TRY(dp_check_image_size("the image's height", x.dims[2]));
    return dp_check_image_size("the image's width", x.dims[3]);
}

static dp_status check_weight(dp_shape x, dp_shape weight, int64_t groups) {
    DP_REQUIRE(weight.rank == 4 && weight.dims[0] == x.dims[1],
               "the weight's shape is %s, but must be [%" PRId64
               " input channels, channels / groups, height, width]",
               dp_shape_label(weight).text, x.dims[1]);
    DP_TRY(dp_check_window_size("`height`", weight.dims[2], 1));
    DP_TRY(dp_check_window_size("`width`", weight.dims[3], 1));
    DP_TRY(dp_check_shape(weight, 1));
    DP_REQUIRE(dp_shape_elements(weight) <= INT32_MAX,
               "a weight of shape %s overflows BLAS's 32-bit sizes", dp_shape_label(weight).text);
    return dp_check_groups(x.dims[1], weight.dims[1] * groups, groups);
}

static dp_status output_size(int64_t in, const dp_window_settings *window, int i, int64_t extra,
                             int64_t *out) {
    int64_t margin = (window->taps[i] - 1) * window->dilation[i] + 1 + extra - window->stride[i];
    DP_REQUIRE(dp_multiply_sizes(in, window->stride[i], out) &&
                   dp_add_sizes(*out, margin - 2 * window->padding[i], out),
               "the size %s varies, and cannot grow that much", dp_size_label(in).text);
    DP_REQUIRE(*out > 0 || dp_size_varies(*out),
               "a `padding` of %" PRId64 " on both sides crops all of an output of size %" PRId64,
               window->padding[i], *out + 2 * window->padding[i]);
    return dp_check_image_size("the output's size", *out);
}

/* The output's shape, and the window of the convolution from y to x. */
static dp_status output_shape(const dp_op *op, dp_shape *y, dp_window_settings *window) {
    const dp_conv_transpose2d_options *settings = dp_op_settings(op);
    const dp_shape x = op->inputs[X].shape;
    const dp_shape weight = op->inputs[WEIGHT].shape;
    DP_TRY(check_input(x));
    *y = DP_SHAPE(x.dims[0], weight.dims[1] * settings->groups, 0, 0);
    *window = (dp_window_settings){0};
    for (int i = 0; i < 2; i++) {
        window->taps[i] = weight.dims[2 + i];
        window->stride[i] = settings->stride[i];
        window->padding[i] = settings->padding[i];
        window->dilation[i] = settings->dilation[i];
        DP_TRY(output_size(x.dims[2 + i], window, i, settings->output_padding[i], &y->dims[2 + i]));
    }
    return DP_OK;
}

/* The shape of the convolution from y to x. */
static dp_status reverse_shape(const dp_op *op, dp_conv2d_shape *shape) {
    const dp_conv_transpose2d_options *settings = dp_op_settings(op);
    dp_shape y;
    dp_window_settings window;
    DP_TRY(output_shape(op, &y, &window));
    *shape = (dp_conv2d_shape){.images = y.dims[0],
                               .in = (int32_t)y.dims[1],
                               .out = (int32_t)op->inputs[X].shape.dims[1],
                               .groups = (int32_t)settings->groups,
                               .type = op->inputs[X].dtype};
    return dp_fit_window(y, &window, &shape->window);
}

static dp_status describe(dp_op *op) {
    const dp_conv_transpose2d_options *settings = dp_op_settings(op);
    for (int32_t i = 0; i < dp_op_input_count(op); i++) {
        DP_TRY(dp_op_expect(op, i, DP_F32));
    }
    dp_shape y;
    dp_shape back;
    dp_window_settings window;
    DP_TRY(check_weight(op->inputs[X].shape, op->inputs[WEIGHT].shape, settings->groups));
    DP_TRY(output_shape(op, &y, &window));
    DP_TRY(dp_shape_after_window(y, &window, &back));
    DP_REQUIRE(dp_op_input_count(op) <= BIAS ||
                   dp_shapes_equal(op->inputs[BIAS].shape, DP_SHAPE(y.dims[1])),
               "the bias's shape is %s, but the output has %" PRId64 " channels",
               dp_shape_label(op->inputs[BIAS].shape).text, y.dims[1]);
    return dp_op_add_output(op, DP_F32, y);
}

static dp_status reverse_args(const dp_op *op, dp_conv2d_args *args) {
    *args = (dp_conv2d_args){.wants_dx = true,
                             .wants_dweight = op->inputs[WEIGHT].wants_gradient,
                             .weight = op->inputs[WEIGHT].data,
                             .dy = op->inputs[X].data,
                             .saved = op->saved,
                             .scratch = op->scratch};
    return reverse_shape(op, &args->shape);
}

static int64_t output_pixels(const dp_conv2d_shape *reverse) {
    return reverse->images * dp_input_pixels(reverse->window);
}

/* The weight's gradient may need what the convolution's forward saves. If x wants no gradient, that
 * forward still runs, and writes to the start of the scratch. */
static size_t spare_bytes(const dp_op *op, bool saves) {
    const dp_slot *x = &op->inputs[X];
    return saves && !x->wants_gradient
               ? dp_align((size_t)dp_slot_elements(x) * dp_dtype_size(x->dtype))
               : 0;
}

static dp_status prepare(dp_op *op) {
    dp_conv2d_args args;
    size_t saved = 0;
    size_t scratch = 0;
    DP_TRY(reverse_args(op, &args));
    DP_TRY(DP_KERNEL(conv2d_prepare, op->queue, (&(dp_conv2d_request){&args, &saved, &scratch})));
    saved = op->inputs[X].wants_gradient || args.wants_dweight ? saved : 0;
    scratch += spare_bytes(op, saved > 0);
    size_t for_bias = dp_sum_rows_scratch(output_pixels(&args.shape), args.shape.in);
    dp_op_reserve_saved(op, saved);
    dp_op_reserve_scratch(op, scratch > for_bias ? scratch : for_bias);
    return DP_OK;
}

static bool takes(const dp_op *op) {
    return !op->backward && dp_fused_only(op, 1 << DP_FUSED_ACTIVATION) &&
           op->fused.activation == DP_RELU;
}

static dp_status forward(dp_op *op) {
    dp_conv2d_args args;
    DP_TRY(reverse_args(op, &args));
    args.dx = op->outputs[0].data;
    DP_TRY(DP_KERNEL(conv2d_backward, op->queue, &args));
    const dp_window window = args.shape.window;
    const dp_conv2d_args finish = {
        .shape = {.images = args.shape.images,
                  .out = args.shape.in,
                  .type = args.shape.type,
                  .window = {.down.out = window.down.in, .across.out = window.across.in}},
        .bias = op->inputs[BIAS].data,
        .y = op->outputs[0].data,
        .relu = op->fused.activation == DP_RELU};
    return finish.bias != NULL || finish.relu ? DP_KERNEL(finish_conv2d, op->queue, &finish)
                                              : DP_OK;
}

static dp_status backward(dp_op *op) {
    const dp_slot *bias = &op->inputs[BIAS];
    dp_conv2d_args args;
    DP_TRY(reverse_args(op, &args));
    args.x = op->outputs[0].gradient;
    if (bias->gradient != NULL) {
        const dp_sum_rows_args sum = {args.shape.type, args.x,         output_pixels(&args.shape),
                                      args.shape.in,   bias->gradient, bias->accumulate,
                                      op->scratch};
        DP_TRY(DP_KERNEL(sum_rows, op->queue, &sum));
    }
    size_t spare = spare_bytes(op, op->saved != NULL);
    args.y = spare > 0 ? op->scratch : op->inputs[X].gradient;
    args.scratch = (char *)op->scratch + spare;
    if (args.y != NULL) {
        DP_TRY(DP_KERNEL(conv2d_forward, op->queue, &args));
    }
    args.dweight = op->inputs[WEIGHT].gradient;
    args.accumulate_dweight = op->inputs[WEIGHT].accumulate;
    return args.dweight != NULL ? DP_KERNEL(conv2d_backward, op->queue, &args) : DP_OK;
}

/* Each whole stride of output padding, which only dilation allows, would give the convolution from
 * y one more result than x has. It stands for a row or a column of zeros after x. */
static dp_status extend_input(dp_module *module, dp_conv_transpose2d_options *settings,
                              dp_value *x) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, *x, &input));
    DP_TRY(check_input(input->shape));
    dp_resampled_dimension axes[2];
    bool grows = false;
    for (int i = 0; i < 2; i++) {
        int64_t more = settings->output_padding[i] / settings->stride[i];
        axes[i] = (dp_resampled_dimension){.kind = DP_RESAMPLE_FILL};
        DP_REQUIRE(dp_add_sizes(input->shape.dims[2 + i], more, &axes[i].out),
                   "a size that varies takes an `output_padding` below 2^20");
        DP_TRY(dp_check_image_size("the image's size with its `output_padding`", axes[i].out));
        grows |= more > 0;
        settings->output_padding[i] %= settings->stride[i];
    }
    const dp_resample_settings zeros = {axes[0], axes[1], .dimensions = 2};
    return grows ? dp_add_resampling(module, "output padding", *x, zeros, x) : DP_OK;
}

static dp_status add_node(dp_module *module, const char *name, dp_value *inputs,
                          const dp_conv_transpose2d_options *options, dp_value *result) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "conv_transpose2d", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 1 << X | 1 << WEIGHT,
                                     .fp32_gradients = 1 << WEIGHT,
                                     .channels_last_inputs = 1 << X | 1 << WEIGHT,
                                     .accumulates = 1 << WEIGHT | 1 << BIAS,
                                     .needs_cudnn = true,
                                     .takes = takes};
    dp_conv_transpose2d_options settings;
    DP_TRY(read_options(options, &settings));
    DP_TRY(extend_input(module, &settings, &inputs[X]));
    const dp_layer_call call = {
        &operation,
        &traits,
        inputs,
        inputs[BIAS].id != 0 && !settings.no_bias ? 3 : 2,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}

/* `weight` comes as [0, channels, height, width]. */
static dp_status fit_weight(const dp_module *module, dp_value x, int64_t groups, dp_shape *weight) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, x, &input));
    DP_TRY(check_input(input->shape));
    DP_TRY(dp_check_groups(input->shape.dims[1], weight->dims[1], groups));
    weight->dims[0] = input->shape.dims[1];
    weight->dims[1] /= groups;
    return check_weight(input->shape, *weight, groups);
}

static dp_status add_layer(dp_module *module, const char *name, dp_value x, dp_shape weight,
                           const dp_conv_transpose2d_options *options, dp_value *result) {
    dp_conv_transpose2d_options settings;
    const dp_shape bias = DP_SHAPE(weight.dims[1]);
    DP_REQUIRE_POINTER(name);
    DP_TRY(dp_within(name, read_options(options, &settings)));
    DP_TRY(dp_within(name, fit_weight(module, x, settings.groups, &weight)));
    dp_value inputs[] = {x, dp_no_value(), dp_no_value()};
    DP_TRY(dp_declare_uniform(module, name, ".weight", weight, weight, &inputs[WEIGHT]));
    if (!settings.no_bias) {
        DP_TRY(dp_declare_uniform(module, name, ".bias", weight, bias, &inputs[BIAS]));
    }
    return add_node(module, name, inputs, options, result);
}

dp_value dp_conv_transpose2d(dp_module *module, const char *name, dp_value x, int64_t channels,
                             int64_t height, int64_t width,
                             const dp_conv_transpose2d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_shape weight = DP_SHAPE(0, channels, height, width);
        dp_build_end(module, __func__, add_layer(module, name, x, weight, options, &result));
    }
    return result;
}

dp_value dp_conv_transpose2d_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                                   const dp_conv_transpose2d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_value inputs[] = {x, weight, bias};
        dp_build_end(module, __func__, add_node(module, NULL, inputs, options, &result));
    }
    return result;
}
