/* Convolution of sequences, which conv2d takes as images of height 1. */
#include "runtime/base/sized.h"
#include "runtime/layers/conv2d.h"
#include "runtime/layers/weighted_sum.h"
#include "runtime/layers/window.h"

enum { X, WEIGHT, BIAS };

static dp_status check_sequences(dp_shape shape) {
    DP_REQUIRE(shape.rank == 3, "the input's shape is %s, but must be [batch, channels, length]",
               dp_shape_label(shape).text);
    return dp_check_images(dp_as_images(shape));
}

static dp_status describe(dp_op *op) {
    DP_TRY(check_sequences(op->inputs[X].shape));
    return dp_describe_convolution(op);
}

static dp_status add_node(dp_module *module, const char *name, const dp_value *inputs,
                          const dp_conv1d_options *options, dp_value *result) {
    dp_conv1d_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    const dp_conv2d_options *flat =
        DP_CONV2D_OPTIONS(.stride = {1, given.stride}, .padding = {0, given.padding},
                          .dilation = {1, given.dilation}, .groups = given.groups,
                          .no_bias = given.no_bias);
    return dp_add_convolution(module, name, inputs, flat, describe, result);
}

/* Completes the weight's shape with the input's channels in a group. */
static dp_status fit_weight(const dp_module *module, dp_value x, int64_t groups, dp_shape *weight) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, x, &input));
    DP_TRY(check_sequences(input->shape));
    DP_TRY(dp_check_groups(input->shape.dims[1], weight->dims[0], groups));
    DP_TRY(dp_check_window_size("`width`", weight->dims[2], 1));
    weight->dims[1] = input->shape.dims[1] / groups;
    return dp_check_shape(*weight, 1);
}

static dp_status add_conv1d(dp_module *module, const char *name, dp_value x, dp_shape weight,
                            const dp_conv1d_options *options, dp_value *result) {
    dp_conv1d_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    DP_REQUIRE_POINTER(name);
    DP_TRY(dp_within(name, fit_weight(module, x, dp_or_default(given.groups, 1), &weight)));
    dp_value inputs[] = {x, dp_no_value(), dp_no_value()};
    DP_TRY(dp_declare_weight_and_bias(module, name, weight, &inputs[WEIGHT],
                                      given.no_bias ? NULL : &inputs[BIAS]));
    return add_node(module, name, inputs, options, result);
}

dp_value dp_conv1d(dp_module *module, const char *name, dp_value x, int64_t channels, int64_t width,
                   const dp_conv1d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_shape weight = DP_SHAPE(channels, 1, width);
        dp_build_end(module, __func__, add_conv1d(module, name, x, weight, options, &result));
    }
    return result;
}

dp_value dp_conv1d_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                         const dp_conv1d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        const dp_value inputs[] = {x, weight, bias};
        dp_build_end(module, __func__, add_node(module, "conv1d", inputs, options, &result));
    }
    return result;
}
