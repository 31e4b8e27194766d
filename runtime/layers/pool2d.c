#include "runtime/layers/pool2d.h"

#include "runtime/backend/kernels/pool2d.h"
#include "runtime/base/sized.h"
#include "runtime/layers/window.h"
#include "runtime/module/builder.h"

#include <dpar/convolution.h>
#include <inttypes.h>

/* The flags are wide to leave no padding, since processes compare the settings' bytes. */
typedef struct pooling {
    dp_window_settings window;
    int32_t average;
    int32_t exclude_padding;
} pooling;

static dp_status describe(dp_op *op) {
    const pooling *settings = dp_op_settings(op);
    const int64_t *taps = settings->window.taps;
    const int64_t *padding = settings->window.padding;
    dp_shape y;
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    DP_TRY(dp_shape_after_window(op->inputs[0].shape, &settings->window, &y));
    DP_REQUIRE(2 * padding[0] <= taps[0] && 2 * padding[1] <= taps[1],
               "`padding` is {%d, %d}, but must be at most half of the %d x %d window",
               (int)padding[0], (int)padding[1], (int)taps[0], (int)taps[1]);
    DP_REQUIRE(settings->average || taps[0] * taps[1] <= DP_NO_WINNER,
               "the window holds %" PRId64 " elements, but at most %d fit", taps[0] * taps[1],
               DP_NO_WINNER);
    DP_REQUIRE(settings->average || !settings->exclude_padding,
               "`exclude_padding` is for dp_avg_pool2d: a maximum never sees the padding");
    return dp_op_add_output(op, DP_F32, y);
}

static dp_status args_of(const dp_op *op, dp_pool2d_args *args) {
    const pooling *settings = dp_op_settings(op);
    const dp_slot *x = &op->inputs[0];
    *args = (dp_pool2d_args){.type = x->dtype,
                             .images = x->shape.dims[0],
                             .channels = (int32_t)x->shape.dims[1],
                             .average = settings->average,
                             .exclude_padding = settings->exclude_padding,
                             .relu = dp_has_feature(&op->fused, DP_FUSED_RELU_MASK),
                             .x = x->data,
                             .y = op->outputs[0].data,
                             .winners = op->saved,
                             .dy = op->outputs[0].gradient,
                             .dx = x->gradient};
    return dp_fit_window(x->shape, &settings->window, &args->window);
}

static dp_status prepare(dp_op *op) {
    dp_pool2d_args args;
    DP_TRY(args_of(op, &args));
    if (!args.average && op->inputs[0].wants_gradient) {
        dp_op_reserve_saved(op, (size_t)dp_slot_elements(&op->outputs[0]) *
                                    dp_winner_bytes(args.window));
    }
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    dp_pool2d_args args;
    DP_TRY(args_of(op, &args));
    return DP_KERNEL(pool2d_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    dp_pool2d_args args;
    DP_TRY(args_of(op, &args));
    return DP_KERNEL(pool2d_backward, op->queue, &args);
}

enum { NEEDS_NO_VALUES = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS };

static const dp_operation maximum =
    DP_INIT(dp_operation, .name = "max_pool2d", .flags = NEEDS_NO_VALUES, .describe = describe,
            .prepare = prepare, .forward = forward, .backward = backward);
static const dp_traits maximum_traits = {.bf16_inputs = 1, .channels_last_inputs = 1};

static const dp_operation average =
    DP_INIT(dp_operation, .name = "avg_pool2d", .flags = NEEDS_NO_VALUES, .describe = describe,
            .prepare = prepare, .forward = forward, .backward = backward);
static const dp_traits average_traits = {.bf16_inputs = 1, .channels_last_inputs = 1};

bool dp_is_max_pool2d(const dp_node *node) {
    return node->traits == &maximum_traits;
}

/* `prepare` has seen the window fit. */
dp_window dp_pool2d_window(const dp_op *op) {
    dp_pool2d_args args;
    (void)args_of(op, &args);
    return args.window;
}

static dp_status add_pooling(dp_module *module, dp_value x, pooling settings,
                             const dp_pool2d_options *options, dp_value *result) {
    dp_pool2d_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    for (int i = 0; i < 2; i++) {
        settings.window.stride[i] = dp_or_default(given.stride[i], settings.window.taps[i]);
        settings.window.padding[i] = given.padding[i];
        settings.window.dilation[i] = 1;
    }
    settings.window.ceil_mode = given.ceil_mode != 0;
    settings.exclude_padding = given.exclude_padding != 0;
    const dp_layer_call call = {settings.average ? &average : &maximum,
                                settings.average ? &average_traits : &maximum_traits,
                                &x,
                                1,
                                {.settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}

static dp_value pool(dp_module *module, const char *function, dp_value x, pooling settings,
                     const dp_pool2d_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, function)) {
        dp_build_end(module, function, add_pooling(module, x, settings, options, &result));
    }
    return result;
}

dp_value dp_max_pool2d(dp_module *module, dp_value x, int64_t height, int64_t width,
                       const dp_pool2d_options *options) {
    return pool(module, __func__, x, (pooling){.window.taps = {height, width}}, options);
}

dp_value dp_avg_pool2d(dp_module *module, dp_value x, int64_t height, int64_t width,
                       const dp_pool2d_options *options) {
    return pool(module, __func__, x, (pooling){.window.taps = {height, width}, .average = true},
                options);
}
