#include "runtime/backend/kernels/batch_norm.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/layers/normalization.h"

#include <dpar/layers.h>

enum { X, MEAN, VARIANCE, BATCHES, WEIGHT, BIAS, INPUT_COUNT };

static const dp_batch_norm_options *settings_of(const dp_op *op) {
    return dp_op_settings(op);
}

static bool uses_batch(const dp_op *op) {
    return op->training && !(op->inputs[MEAN].frozen && op->inputs[VARIANCE].frozen);
}

/* Only the input's gradient depends on other replicas' rows. */
static bool shares_sums(const dp_op *op) {
    return uses_batch(op) && op->inputs[X].wants_gradient;
}

static dp_batch_norm_args args_of(const dp_op *op) {
    const dp_slot *x = &op->inputs[X];
    const dp_shard *shard = &op->shard;
    int64_t channels = x->shape.dims[1];
    int64_t inner = dp_shape_elements(dp_make_shape(x->shape.rank - 2, x->shape.dims + 2));
    int32_t parts =
        dp_batch_norm_parts(dp_divide_up(shard->total_rows, shard->replica_count), channels, inner);
    return (dp_batch_norm_args){.type = x->dtype,
                                .rows = shard->rows,
                                .channels = channels,
                                .inner = inner,
                                .total = shard->total_rows * inner,
                                .parts = parts,
                                .epsilon = (float)settings_of(op)->epsilon,
                                .relu = op->fused.activation == DP_RELU,
                                .weight = op->inputs[WEIGHT].data,
                                .bias = op->inputs[BIAS].data,
                                .running_mean = op->inputs[MEAN].data,
                                .running_variance = op->inputs[VARIANCE].data,
                                .x = x->data,
                                .y = op->outputs[0].data,
                                .moments = op->exchange,
                                .saved = op->saved,
                                .slots = parts * shard->replica_count,
                                .first_slot = parts * shard->replica,
                                .dy = op->outputs[0].gradient,
                                .sums = shares_sums(op) ? op->gradient_exchange : op->scratch,
                                .dx = x->gradient,
                                .dweight = op->inputs[WEIGHT].gradient,
                                .dbias = op->inputs[BIAS].gradient,
                                .accumulate_dweight = op->inputs[WEIGHT].accumulate,
                                .accumulate_dbias = op->inputs[BIAS].accumulate};
}

static dp_status prepare(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    DP_REQUIRE(!uses_batch(op) || args.total > 1,
               "training needs more than one value for each channel, but the batch has one");
    DP_REQUIRE(args.channels <= INT32_MAX, "there are too many channels");
    size_t slots = (size_t)(args.channels * args.slots);
    dp_op_reserve_saved(op, (size_t)args.channels * sizeof(dp_statistics));
    if (uses_batch(op)) {
        op->exchange_floats = (int64_t)(slots * sizeof(dp_moments) / sizeof(float));
    }
    if (shares_sums(op)) {
        op->gradient_exchange_floats = (int64_t)(slots * sizeof(dp_gradient_sums) / sizeof(float));
    } else if (op->inputs[WEIGHT].wants_gradient || op->inputs[BIAS].wants_gradient) {
        dp_op_reserve_scratch(op, slots * sizeof(dp_gradient_sums));
    }
    return DP_OK;
}

static bool takes(const dp_op *op) {
    return !op->backward && dp_fused_only(op, 1 << DP_FUSED_ACTIVATION) &&
           op->fused.activation == DP_RELU;
}

static dp_status summarize_forward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    return DP_KERNEL(batch_norm_moments, op->queue, &args);
}

static dp_status forward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    return DP_KERNEL(batch_norm_forward, op->queue, &args);
}

static dp_status summarize_backward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    return DP_KERNEL(batch_norm_sums, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    if (op->scratch != NULL) {
        DP_TRY(summarize_backward(op));
    }
    const dp_batch_norm_args args = args_of(op);
    return DP_KERNEL(batch_norm_backward, op->queue, &args);
}

static float *unless_frozen(const dp_slot *buffer) {
    return buffer->frozen ? NULL : buffer->data;
}

static dp_status commit(dp_op *op) {
    const dp_batch_norm_args batch = args_of(op);
    const dp_running_statistics_args args = {.progress = op->progress,
                                             .moments = batch.moments,
                                             .channels = batch.channels,
                                             .slots = batch.slots,
                                             .total = batch.total,
                                             .momentum = settings_of(op)->momentum,
                                             .mean = unless_frozen(&op->inputs[MEAN]),
                                             .variance = unless_frozen(&op->inputs[VARIANCE]),
                                             .batches = unless_frozen(&op->inputs[BATCHES])};
    return DP_KERNEL(track_statistics, op->queue, &args);
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "batch norm", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = dp_describe_like_input, .prepare = prepare, .forward = forward,
            .backward = backward);

static const dp_traits traits = {.bf16_inputs = 1 << X,
                                 .accumulates = 1 << WEIGHT | 1 << BIAS,
                                 .takes = takes,
                                 .summarize_forward = summarize_forward,
                                 .summarize_backward = summarize_backward,
                                 .commit = commit};

static dp_status declare_buffers(dp_module *module, const char *name, dp_shape channels,
                                 dp_value *inputs) {
    DP_TRY(dp_build_parameter(module, name, ".running_mean", channels,
                              DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_BUFFER), &inputs[MEAN]));
    DP_TRY(dp_build_parameter(module, name, ".running_var", channels,
                              DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_BUFFER, .scale = 1),
                              &inputs[VARIANCE]));
    return dp_build_parameter(module, name, ".num_batches_tracked", DP_SCALAR,
                              DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_COUNTER), &inputs[BATCHES]);
}

static dp_status add_batch_norm(dp_module *module, const char *name, dp_value x,
                                const dp_batch_norm_options *options, dp_value *result) {
    dp_batch_norm_options settings;
    const dp_graph_value *input = NULL;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(dp_start_normalization(module, name, x, &settings.epsilon, &input));
    DP_REQUIRE(dp_shape_has_rows(input->shape) && input->shape.rank >= 2,
               "%s: the input's shape is %s, but must be [batch, channels, ...]", name,
               dp_shape_label(input->shape).text);
    DP_REQUIRE(settings.momentum >= 0 && settings.momentum <= 1,
               "%s: `momentum` is %g, but must be 0 to 1", name, settings.momentum);
    settings.momentum = settings.momentum != 0 ? settings.momentum : 0.1;
    dp_shape channels = DP_SHAPE(input->shape.dims[1]);
    dp_value inputs[INPUT_COUNT] = {x};
    if (!settings.no_affine) {
        DP_TRY(dp_declare_affine(module, name, channels, &inputs[WEIGHT], &inputs[BIAS]));
    }
    DP_TRY(declare_buffers(module, name, channels, inputs));
    const dp_layer_call call = {
        &operation,
        &traits,
        inputs,
        settings.no_affine ? WEIGHT : INPUT_COUNT,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}

dp_value dp_batch_norm(dp_module *module, const char *name, dp_value x,
                       const dp_batch_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_batch_norm(module, name, x, options, &result));
    }
    return result;
}
