#include "runtime/backend/kernels/layer_norm.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/layers/normalization.h"

#include <dpar/layers.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS, INPUT_COUNT };

static dp_shape normalized_shape(dp_shape x, const dp_layer_norm_options *settings) {
    return dp_make_shape(settings->dimensions, x.dims + x.rank - settings->dimensions);
}

static dp_layer_norm_args args_of(const dp_op *op) {
    const dp_layer_norm_options *settings = dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    int64_t columns = dp_shape_elements(normalized_shape(x->shape, settings));
    return (dp_layer_norm_args){.type = x->dtype,
                                .rows = dp_slot_elements(x) / columns,
                                .columns = columns,
                                .epsilon = (float)settings->epsilon,
                                .weight = op->inputs[WEIGHT].data,
                                .bias = op->inputs[BIAS].data,
                                .x = x->data,
                                .y = op->outputs[0].data,
                                .saved = op->saved,
                                .dy = op->outputs[0].gradient,
                                .dx = x->gradient};
}

/* The scratch holds what summing rows needs, and then the terms of the weight's gradient. */
static size_t terms_offset(const dp_layer_norm_args *args) {
    return dp_align(dp_sum_rows_scratch(args->rows, args->columns));
}

static dp_status prepare(dp_op *op) {
    const dp_layer_norm_args args = args_of(op);
    int64_t terms = op->inputs[WEIGHT].wants_gradient ? args.rows * args.columns : 0;
    dp_op_reserve_saved(op, (size_t)args.rows * sizeof(dp_statistics));
    dp_op_reserve_scratch(op, terms_offset(&args) + (size_t)terms * sizeof(float));
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    const dp_layer_norm_args args = args_of(op);
    return DP_KERNEL(layer_norm_forward, op->queue, &args);
}

static dp_status sum_into(const dp_op *op, const dp_slot *parameter, dp_dtype type,
                          const void *terms) {
    const dp_layer_norm_args sizes = args_of(op);
    const dp_sum_rows_args args = {
        type,       terms, sizes.rows, sizes.columns, parameter->gradient, parameter->accumulate,
        op->scratch};
    return parameter->wants_gradient ? DP_KERNEL(sum_rows, op->queue, &args) : DP_OK;
}

static dp_status backward(dp_op *op) {
    dp_layer_norm_args args = args_of(op);
    if (op->inputs[WEIGHT].wants_gradient) {
        args.weight_terms = (float *)((char *)op->scratch + terms_offset(&args));
    }
    DP_TRY(DP_KERNEL(layer_norm_backward, op->queue, &args));
    DP_TRY(sum_into(op, &op->inputs[WEIGHT], DP_F32, args.weight_terms));
    return sum_into(op, &op->inputs[BIAS], args.type, args.dy);
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "layer norm", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = dp_describe_like_input, .prepare = prepare, .forward = forward,
            .backward = backward);

static const dp_traits traits = {.bf16_inputs = 1 << X, .accumulates = 1 << WEIGHT | 1 << BIAS};

static dp_status add_layer_norm(dp_module *module, const char *name, dp_value x,
                                const dp_layer_norm_options *options, dp_value *result) {
    dp_layer_norm_options settings;
    const dp_graph_value *input = NULL;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(dp_start_normalization(module, name, x, &settings.epsilon, &input));
    settings.dimensions = settings.dimensions != 0 ? settings.dimensions : 1;
    DP_REQUIRE(settings.dimensions > 0 &&
                   settings.dimensions <= input->shape.rank - dp_shape_has_rows(input->shape),
               "%s: cannot normalise the last %" PRId64 " dimensions of the shape %s", name,
               settings.dimensions, dp_shape_label(input->shape).text);
    dp_value inputs[INPUT_COUNT] = {x};
    int32_t count = 1;
    if (!settings.no_affine) {
        DP_TRY(dp_declare_affine(module, name, normalized_shape(input->shape, &settings),
                                 &inputs[WEIGHT], settings.no_bias ? NULL : &inputs[BIAS]));
        count = settings.no_bias ? BIAS : INPUT_COUNT;
    }
    const dp_operation_options applied = {
        .name = name, .settings = &settings, .settings_bytes = sizeof settings};
    return dp_build_node(module, &(dp_layer_call){&operation, &traits, inputs, count, applied},
                         result);
}

dp_value dp_layer_norm(dp_module *module, const char *name, dp_value x,
                       const dp_layer_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_layer_norm(module, name, x, options, &result));
    }
    return result;
}
