#include "runtime/backend/kernels/layer_norm.h"
#include "runtime/base/sized.h"
#include "runtime/layers/normalization.h"

#include <dpar/layers.h>
#include <float.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS, INPUT_COUNT };

typedef struct norm_settings {
    double epsilon;
    int64_t dimensions;
    int64_t uncentred;
} norm_settings;

static dp_shape normalized_shape(dp_shape x, const norm_settings *settings) {
    return dp_make_shape(settings->dimensions, x.dims + x.rank - settings->dimensions);
}

static dp_status describe(dp_op *op) {
    const norm_settings *settings = dp_op_settings(op);
    const dp_shape x = op->inputs[X].shape;
    DP_REQUIRE(dp_op_input_count(op) <= WEIGHT ||
                   (x.rank >= settings->dimensions &&
                    dp_shapes_equal(normalized_shape(x, settings), op->inputs[WEIGHT].shape)),
               "the input's shape is %s, but must end with the weight's, %s",
               dp_shape_label(x).text, dp_shape_label(op->inputs[WEIGHT].shape).text);
    return dp_describe_like_input(op);
}

static dp_column_sums gradient_of(const dp_slot *parameter) {
    return (dp_column_sums){parameter->gradient, parameter->accumulate};
}

static dp_layer_norm_args args_of(const dp_op *op) {
    const norm_settings *settings = dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    int64_t columns = dp_shape_elements(normalized_shape(x->shape, settings));
    return (dp_layer_norm_args){.type = x->dtype,
                                .rows = dp_slot_elements(x) / columns,
                                .columns = columns,
                                .epsilon = (float)settings->epsilon,
                                .uncentred = settings->uncentred != 0,
                                .weight = op->inputs[WEIGHT].data,
                                .bias = op->inputs[BIAS].data,
                                .saved = op->saved,
                                .dropout = op->fused.dropout,
                                .addend = op->extras[DP_FUSED_ADDEND].data,
                                .x = x->data,
                                .sum = op->extras[DP_FUSED_SUM].data,
                                .y = op->outputs[0].data,
                                .dy = op->outputs[0].gradient,
                                .dx = x->gradient,
                                .dropped = op->extras[DP_FUSED_DROPOUT].data,
                                .dweight = gradient_of(&op->inputs[WEIGHT]),
                                .dbias = gradient_of(&op->inputs[BIAS]),
                                .result_sums = dp_extra_sums(op, DP_FUSED_RESULT_SUMS),
                                .scratch = op->scratch};
}

static dp_status prepare(dp_op *op) {
    dp_op_reserve_saved(op, (size_t)args_of(op).rows * sizeof(dp_statistics));
    return DP_OK;
}

static bool takes(const dp_op *op) {
    const dp_slot *sums = &op->extras[DP_FUSED_RESULT_SUMS];
    return dp_fused_only(op, 1 << DP_FUSED_ADDEND | 1 << DP_FUSED_SUM | 1 << DP_FUSED_DROPOUT |
                                 1 << DP_FUSED_RESULT_SUMS) &&
           op->fused.dropout.channels == 0 &&
           (sums->data == NULL || dp_slot_elements(sums) == args_of(op).columns);
}

static size_t scratch_bytes(const dp_op *op) {
    const dp_layer_norm_args args = args_of(op);
    return op->backward ? DP_KERNEL(layer_norm_scratch, op->queue, &args) : 0;
}

static dp_status forward(dp_op *op) {
    const dp_layer_norm_args args = args_of(op);
    return DP_KERNEL(layer_norm_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_layer_norm_args args = args_of(op);
    return DP_KERNEL(layer_norm_backward, op->queue, &args);
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "layer norm", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);

static const dp_traits traits = {.bf16_inputs = 1 << X,
                                 .accumulates = 1 << WEIGHT | 1 << BIAS,
                                 .is_norm = true,
                                 .takes = takes,
                                 .scratch_bytes = scratch_bytes};

static dp_status check_call(dp_module *module, const char *name, dp_value x,
                            norm_settings *settings, dp_shape *normalized) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_start_normalization(module, name, x, &settings->epsilon, &input));
    settings->dimensions = settings->dimensions != 0 ? settings->dimensions : 1;
    DP_REQUIRE(settings->dimensions > 0 &&
                   settings->dimensions <= input->shape.rank - dp_shape_has_rows(input->shape),
               "%s: cannot normalise the last %" PRId64 " dimensions of the shape %s", name,
               settings->dimensions, dp_shape_label(input->shape).text);
    *normalized = normalized_shape(input->shape, settings);
    return DP_OK;
}

static dp_status add_node(dp_module *module, const char *name, const dp_value *inputs,
                          int32_t count, const norm_settings *settings, dp_value *result) {
    const dp_operation_options applied = {
        .name = name, .settings = settings, .settings_bytes = sizeof *settings};
    return dp_build_node(module, &(dp_layer_call){&operation, &traits, inputs, count, applied},
                         result);
}

/* `count` is that of the inputs: x alone, with a weight, or with a bias too. */
static dp_status add_norm(dp_module *module, const char *name, dp_value x, norm_settings settings,
                          int32_t count, dp_value *result) {
    dp_shape normalized;
    DP_TRY(check_call(module, name, x, &settings, &normalized));
    dp_value inputs[INPUT_COUNT] = {x};
    if (count > WEIGHT) {
        DP_TRY(dp_declare_affine(module, name, normalized, &inputs[WEIGHT],
                                 count > BIAS ? &inputs[BIAS] : NULL));
    }
    return add_node(module, name, inputs, count, &settings, result);
}

static dp_status add_layer_norm_using(dp_module *module, const dp_value *inputs,
                                      const dp_layer_norm_options *options, dp_value *result) {
    dp_layer_norm_options given;
    dp_shape normalized;
    DP_TRY(DP_READ_OPTIONS(options, given));
    norm_settings settings = {given.epsilon, given.dimensions, false};
    DP_TRY(check_call(module, operation.name, inputs[X], &settings, &normalized));
    int32_t count = inputs[BIAS].id != 0 ? INPUT_COUNT : WEIGHT + (inputs[WEIGHT].id != 0);
    for (int32_t i = WEIGHT; i < count; i++) {
        const char *noun = i == WEIGHT ? "`weight`" : "`bias`";
        const dp_graph_value *entry = NULL;
        DP_TRY(dp_within(noun, dp_build_look_up(module, inputs[i], &entry)));
        DP_REQUIRE(entry->dtype == DP_F32 && dp_shapes_equal(entry->shape, normalized),
                   "%s must be floating-point, of shape %s", noun, dp_shape_label(normalized).text);
    }
    DP_REQUIRE(count < INPUT_COUNT || inputs[WEIGHT].id != inputs[BIAS].id,
               "`weight` and `bias` are the same value");
    return add_node(module, NULL, inputs, count, &settings, result);
}

static dp_status add_layer_norm(dp_module *module, const char *name, dp_value x,
                                const dp_layer_norm_options *options, dp_value *result) {
    dp_layer_norm_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    int32_t affine_count = given.no_bias ? BIAS : INPUT_COUNT;
    return add_norm(module, name, x, (norm_settings){given.epsilon, given.dimensions, false},
                    given.no_affine ? WEIGHT : affine_count, result);
}

static dp_status add_rms_norm(dp_module *module, const char *name, dp_value x,
                              const dp_rms_norm_options *options, dp_value *result) {
    dp_rms_norm_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    double epsilon = given.epsilon != 0 ? given.epsilon : FLT_EPSILON;
    return add_norm(module, name, x, (norm_settings){epsilon, given.dimensions, true},
                    given.no_affine ? WEIGHT : BIAS, result);
}

dp_value dp_layer_norm(dp_module *module, const char *name, dp_value x,
                       const dp_layer_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_layer_norm(module, name, x, options, &result));
    }
    return result;
}

dp_value dp_layer_norm_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                             const dp_layer_norm_options *options) {
    dp_value result = dp_no_value();
    const dp_value inputs[] = {x, weight, bias};
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_layer_norm_using(module, inputs, options, &result));
    }
    return result;
}

dp_value dp_rms_norm(dp_module *module, const char *name, dp_value x,
                     const dp_rms_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_rms_norm(module, name, x, options, &result));
    }
    return result;
}
