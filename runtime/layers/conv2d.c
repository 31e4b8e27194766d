#include "runtime/layers/conv2d.h"

#include "runtime/backend/kernels/conv2d.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/sized.h"
#include "runtime/layers/weighted_sum.h"
#include "runtime/layers/window.h"

#include <dpar/convolution.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS };

dp_status dp_check_groups(int64_t in, int64_t out, int64_t groups) {
    DP_TRY(dp_check_window_size("`channels`", out, 1));
    DP_TRY(dp_check_window_size("`groups`", groups, 1));
    DP_REQUIRE(in % groups == 0 && out % groups == 0,
               "`groups` is %" PRId64 ", but must divide the input's %" PRId64
               " channels and the output's %" PRId64,
               groups, in, out);
    return DP_OK;
}

static dp_window_settings window_of(const dp_op *op) {
    const dp_conv2d_options *options = dp_op_settings(op);
    dp_shape weight = dp_as_images(op->inputs[WEIGHT].shape);
    dp_window_settings settings = {0};
    for (int i = 0; i < 2; i++) {
        settings.taps[i] = weight.dims[2 + i];
        settings.stride[i] = dp_or_default(options->stride[i], 1);
        settings.padding[i] = options->padding[i];
        settings.dilation[i] = dp_or_default(options->dilation[i], 1);
    }
    return settings;
}

static dp_status shape_of(const dp_op *op, dp_conv2d_shape *shape) {
    const dp_conv2d_options *options = dp_op_settings(op);
    const dp_shape x = dp_as_images(op->inputs[X].shape);
    const dp_window_settings settings = window_of(op);
    *shape = (dp_conv2d_shape){.images = x.dims[0],
                               .in = (int32_t)x.dims[1],
                               .out = (int32_t)op->inputs[WEIGHT].shape.dims[0],
                               .groups = (int32_t)dp_or_default(options->groups, 1),
                               .type = op->inputs[X].dtype};
    return dp_fit_window(x, &settings, &shape->window);
}

static dp_status check_parameters(const dp_op *op) {
    const dp_conv2d_options *options = dp_op_settings(op);
    int64_t groups = dp_or_default(options->groups, 1);
    int64_t in = op->inputs[X].shape.dims[1];
    dp_shape weight = op->inputs[WEIGHT].shape;
    DP_REQUIRE(weight.rank == op->inputs[X].shape.rank && !dp_shape_has_rows(weight),
               "the weight's shape is %s, but must be [channels, input channels, %s]",
               dp_shape_label(weight).text,
               op->inputs[X].shape.rank == 4 ? "height, width" : "width");
    DP_TRY(dp_check_groups(in, weight.dims[0], groups));
    DP_REQUIRE(weight.dims[1] == in / groups,
               "the weight's shape is %s, but each group of the input has %" PRId64 " channels",
               dp_shape_label(weight).text, in / groups);
    DP_REQUIRE(dp_shape_elements(weight) <= INT32_MAX,
               "a weight of shape %s overflows BLAS's 32-bit sizes", dp_shape_label(weight).text);
    DP_REQUIRE(dp_op_input_count(op) <= BIAS ||
                   dp_shapes_equal(op->inputs[BIAS].shape, DP_SHAPE(weight.dims[0])),
               "the bias's shape is %s, but the weight has %" PRId64 " channels",
               dp_shape_label(op->inputs[BIAS].shape).text, weight.dims[0]);
    return DP_OK;
}

dp_status dp_describe_convolution(dp_op *op) {
    for (int32_t i = 0; i < dp_op_input_count(op); i++) {
        DP_TRY(dp_op_expect(op, i, DP_F32));
    }
    DP_TRY(check_parameters(op));
    const dp_shape x = op->inputs[X].shape;
    const dp_window_settings settings = window_of(op);
    dp_shape y;
    DP_TRY(dp_shape_after_window(dp_as_images(x), &settings, &y));
    y.dims[1] = op->inputs[WEIGHT].shape.dims[0];
    return dp_op_add_output(op, DP_F32,
                            x.rank == 4 ? y : DP_SHAPE(y.dims[0], y.dims[1], y.dims[3]));
}

static dp_status describe(dp_op *op) {
    DP_TRY(dp_check_images(op->inputs[X].shape));
    return dp_describe_convolution(op);
}

static dp_status args_of(const dp_op *op, dp_conv2d_args *args) {
    const dp_slot *weight = &op->inputs[WEIGHT];
    const dp_slot *bias = &op->inputs[BIAS];
    void *parts = op->extras[DP_FUSED_PARTS].data;
    *args = (dp_conv2d_args){
        .wants_dx = op->inputs[X].wants_gradient,
        .wants_dweight = weight->wants_gradient,
        .x = op->inputs[X].data,
        .weight = weight->data,
        .bias = bias->data,
        .y = op->outputs[0].data,
        .relu = op->fused.activation == DP_RELU,
        .x_is_planar = dp_has_feature(&op->fused, DP_FUSED_PLANAR),
        .parts = op->backward ? NULL : parts,
        .norm = {op->extras[DP_FUSED_NORM_INPUT].data, op->extras[DP_FUSED_RELU_MASK].data,
                 op->extras[DP_FUSED_NORM_MAPS].data, op->backward ? parts : NULL},
        .dy = op->outputs[0].gradient,
        .dx = op->inputs[X].gradient,
        .dweight = weight->gradient,
        .dbias = bias->gradient,
        .accumulate_dx = dp_has_feature(&op->fused, DP_FUSED_ADDEND),
        .accumulate_dweight = weight->accumulate,
        .accumulate_dbias = bias->accumulate,
        .saved = op->saved,
        .scratch = op->scratch};
    return shape_of(op, &args->shape);
}

static dp_status prepare(dp_op *op) {
    dp_conv2d_args args;
    DP_TRY(args_of(op, &args));
    const dp_conv2d_request request = {&args, &op->saved_bytes, &op->scratch_bytes};
    return DP_KERNEL(conv2d_prepare, op->queue, &request);
}

static dp_conv2d_offer offer_for(const dp_op *op) {
    dp_conv2d_args args;
    return args_of(op, &args) == DP_OK ? DP_KERNEL(conv2d_offer, op->queue, &args)
                                       : (dp_conv2d_offer){0};
}

static bool takes(const dp_op *op) {
    if (op->backward) {
        return dp_fused_only(op, 1 << DP_FUSED_ADDEND);
    }
    uint32_t features = (op->fused.activation == DP_RELU ? 1U << DP_FUSED_ACTIVATION : 0) |
                        (offer_for(op).copies_x ? 1U << DP_FUSED_PLANAR : 0);
    return dp_fused_only(op, features);
}

static size_t extra_bytes(const dp_op *op, int32_t feature) {
    const dp_conv2d_offer offer = feature == DP_FUSED_PARTS ? offer_for(op) : (dp_conv2d_offer){0};
    return op->backward
               ? (size_t)(offer.dx_parts * op->inputs[X].shape.dims[1]) * sizeof(dp_gradient_sums)
               : (size_t)(offer.y_parts * op->outputs[0].shape.dims[1]) * sizeof(dp_moments);
}

static dp_status forward(dp_op *op) {
    dp_conv2d_args args;
    DP_TRY(args_of(op, &args));
    return DP_KERNEL(conv2d_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    dp_conv2d_args args;
    DP_TRY(args_of(op, &args));
    const void *addend = op->extras[DP_FUSED_ADDEND].data;
    if (args.accumulate_dx && addend != args.dx) {
        const dp_convert_args copy = {.item_count = 1,
                                      .items = {{addend, args.dx, dp_conv2d_inputs(&args.shape),
                                                 args.shape.type, args.shape.type, false}}};
        DP_TRY(DP_KERNEL(convert, op->queue, &copy));
    }
    return DP_KERNEL(conv2d_backward, op->queue, &args);
}

dp_status dp_add_convolution(dp_module *module, const char *name, const dp_value *inputs,
                             const dp_conv2d_options *options, dp_op_callback describer,
                             dp_value *result) {
    const dp_operation operation = DP_INIT(
        dp_operation, .name = "conv2d", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
        .describe = describer, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 1 << X | 1 << WEIGHT,
                                     .fp32_gradients = 1 << WEIGHT,
                                     .accumulates = 1 << WEIGHT | 1 << BIAS,
                                     .channels_last_inputs = 1 << X | 1 << WEIGHT,
                                     .takes = takes,
                                     .extra_bytes = extra_bytes,
                                     .adds_in_place = true,
                                     .needs_cudnn = true};
    dp_conv2d_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    const dp_layer_call call = {
        &operation,
        &traits,
        inputs,
        inputs[BIAS].id != 0 && !settings.no_bias ? 3 : 2,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}

/* Completes the weight's shape with the input's channels in a group. */
static dp_status fit_weight(const dp_module *module, dp_value x, int64_t groups, dp_shape *weight) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, x, &input));
    DP_TRY(dp_check_images(input->shape));
    DP_TRY(dp_check_groups(input->shape.dims[1], weight->dims[0], groups));
    DP_TRY(dp_check_window_size("`height`", weight->dims[2], 1));
    DP_TRY(dp_check_window_size("`width`", weight->dims[3], 1));
    weight->dims[1] = input->shape.dims[1] / groups;
    return dp_check_shape(*weight, 1);
}

static dp_status add_conv2d(dp_module *module, const char *name, dp_value x, dp_shape weight,
                            const dp_conv2d_options *options, dp_value *result) {
    dp_conv2d_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_REQUIRE_POINTER(name);
    DP_TRY(dp_within(name, fit_weight(module, x, dp_or_default(settings.groups, 1), &weight)));
    dp_value inputs[] = {x, dp_no_value(), dp_no_value()};
    DP_TRY(dp_declare_weight_and_bias(module, name, weight, &inputs[WEIGHT],
                                      settings.no_bias ? NULL : &inputs[BIAS]));
    return dp_add_convolution(module, name, inputs, options, describe, result);
}

dp_value dp_conv2d(dp_module *module, const char *name, dp_value x, int64_t channels,
                   int64_t height, int64_t width, const dp_conv2d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_shape weight = DP_SHAPE(channels, 1, height, width);
        dp_build_end(module, __func__, add_conv2d(module, name, x, weight, options, &result));
    }
    return result;
}

dp_value dp_conv2d_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                         const dp_conv2d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        const dp_value inputs[] = {x, weight, bias};
        dp_build_end(module, __func__,
                     dp_add_convolution(module, NULL, inputs, options, describe, &result));
    }
    return result;
}
