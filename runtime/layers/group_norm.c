/* GroupNorm, and InstanceNorm, which is GroupNorm with a group for each channel. */
#include "runtime/backend/kernels/group_norm.h"
#include "runtime/base/sized.h"
#include "runtime/layers/normalization.h"

#include <dpar/normalization.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS, INPUT_COUNT };

/* Keeps sums of a few counts within 32 bits. */
#define LARGEST_COUNT (INT64_C(1) << 30)

typedef struct grouping {
    double epsilon;
    int64_t groups; /* 0 for InstanceNorm */
} grouping;

static int64_t pixels_of(dp_shape x) {
    return dp_shape_elements(dp_make_shape(x.rank - 2, x.dims + 2));
}

/* Pixels that vary count as -1 until they are known. */
static dp_status check_sizes(const dp_op *op) {
    const grouping *settings = dp_op_settings(op);
    const dp_shape x = op->inputs[X].shape;
    DP_REQUIRE(x.dims[1] <= LARGEST_COUNT && pixels_of(x) <= LARGEST_COUNT,
               "the input %s has more than 2^30 channels, or values in one",
               dp_shape_label(x).text);
    DP_REQUIRE(settings->groups == 0 || x.dims[1] % settings->groups == 0,
               "`groups` is %" PRId64 ", but must divide the input's %" PRId64 " channels",
               settings->groups, x.dims[1]);
    DP_REQUIRE(settings->groups != 0 || pixels_of(x) != 1,
               "each channel of a row needs more than one value, but the input's shape is %s",
               dp_shape_label(x).text);
    return DP_OK;
}

static dp_status describe(dp_op *op) {
    DP_TRY(dp_describe_channel_norm(op));
    return check_sizes(op);
}

static dp_group_norm_args args_of(const dp_op *op) {
    const grouping *settings = dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    const dp_slot *weight = &op->inputs[WEIGHT];
    const dp_slot *bias = &op->inputs[BIAS];
    int64_t channels = x->shape.dims[1];
    return (dp_group_norm_args){.type = x->dtype,
                                .images = x->shape.dims[0],
                                .pixels = pixels_of(x->shape),
                                .channels = (int32_t)channels,
                                .groups =
                                    (int32_t)(settings->groups != 0 ? settings->groups : channels),
                                .epsilon = (float)settings->epsilon,
                                .weight = weight->data,
                                .bias = bias->data,
                                .saved = op->saved,
                                .x = x->data,
                                .y = op->outputs[0].data,
                                .relu = op->fused.activation == DP_RELU,
                                .dy = op->outputs[0].gradient,
                                .dx = x->gradient,
                                .dweight = {weight->gradient, weight->accumulate},
                                .dbias = {bias->gradient, bias->accumulate},
                                .scratch = op->scratch};
}

static dp_status prepare(dp_op *op) {
    DP_TRY(check_sizes(op));
    const dp_group_norm_args args = args_of(op);
    dp_op_reserve_saved(op, (size_t)(args.images * args.groups) * sizeof(dp_statistics));
    dp_op_reserve_scratch(op, DP_KERNEL(group_norm_scratch, op->queue, &args));
    return DP_OK;
}

static bool takes(const dp_op *op) {
    return !op->backward && dp_fused_only(op, 1 << DP_FUSED_ACTIVATION) &&
           op->fused.activation == DP_RELU;
}

static dp_status forward(dp_op *op) {
    const dp_group_norm_args args = args_of(op);
    return DP_KERNEL(group_norm_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_group_norm_args args = args_of(op);
    return DP_KERNEL(group_norm_backward, op->queue, &args);
}

static dp_status add_norm(dp_module *module, const char *name, dp_value x, grouping settings,
                          bool affine, dp_value *result) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "group norm", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 1 << X,
                                     .channels_last_inputs = 1 << X,
                                     .accumulates = 1 << WEIGHT | 1 << BIAS,
                                     .is_norm = true,
                                     .takes = takes};
    const dp_graph_value *input = NULL;
    DP_TRY(dp_start_normalization(module, name, x, &settings.epsilon, &input));
    DP_TRY(dp_within(name, dp_check_channels(input->shape)));
    dp_value inputs[INPUT_COUNT] = {x};
    if (affine) {
        DP_TRY(dp_declare_affine(module, name, DP_SHAPE(input->shape.dims[1]), &inputs[WEIGHT],
                                 &inputs[BIAS]));
    }
    const dp_layer_call call = {
        &operation,
        &traits,
        inputs,
        affine ? INPUT_COUNT : WEIGHT,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}

static dp_status add_group_norm(dp_module *module, const char *name, dp_value x, int64_t groups,
                                const dp_group_norm_options *options, dp_value *result) {
    dp_group_norm_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    DP_REQUIRE_POINTER(name);
    DP_REQUIRE(groups > 0, "%s: `groups` is %" PRId64 ", but must be positive", name, groups);
    return add_norm(module, name, x, (grouping){given.epsilon, groups}, !given.no_affine, result);
}

dp_value dp_group_norm(dp_module *module, const char *name, dp_value x, int64_t groups,
                       const dp_group_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_group_norm(module, name, x, groups, options, &result));
    }
    return result;
}

static dp_status add_instance_norm(dp_module *module, const char *name, dp_value x,
                                   const dp_instance_norm_options *options, dp_value *result) {
    dp_instance_norm_options given;
    DP_TRY(DP_READ_OPTIONS(options, given));
    return add_norm(module, name, x, (grouping){given.epsilon, 0}, given.affine != 0, result);
}

dp_value dp_instance_norm(dp_module *module, const char *name, dp_value x,
                          const dp_instance_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_instance_norm(module, name, x, options, &result));
    }
    return result;
}
