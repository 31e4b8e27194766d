#include "runtime/layers/batch_norm.h"

#include "runtime/backend/kernels/batch_norm.h"
#include "runtime/backend/kernels/pool2d.h"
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

/* A slot for each replica takes one round, but grows with their number. Past this size, sending it
 * costs a slow link about as much as a second round. */
enum { MOST_SLOT_BYTES = 256 << 10 };

static dp_exchange_style style_of(const dp_op *op) {
    int64_t slots = op->inputs[X].shape.dims[1] * op->shard.replica_count;
    if (!uses_batch(op) || op->shard.replica_count == 1) {
        return DP_EXCHANGE_ONCE;
    }
    if (op->local_batch_norm) {
        return DP_EXCHANGE_DEFERRED;
    }
    return slots > MOST_SLOT_BYTES / (int64_t)sizeof(dp_moments) ? DP_EXCHANGE_TWICE
                                                                 : DP_EXCHANGE_ONCE;
}

/* Only the input's gradient depends on other replicas' rows. */
static bool shares_sums(const dp_op *op) {
    return uses_batch(op) && op->inputs[X].wants_gradient && op->shard.replica_count > 1 &&
           !op->local_batch_norm;
}

static bool pools(const dp_op *op) {
    return dp_has_feature(&op->fused, DP_FUSED_MAX_POOL);
}

static int64_t pixels_of(const dp_slot *slot) {
    return dp_shape_elements(dp_make_shape(slot->shape.rank - 2, slot->shape.dims + 2));
}

/* Unless they have a slot in the exchange, the replica's own moments are saved after the maps. */
static size_t maps_bytes(const dp_op *op) {
    return dp_align((size_t)op->inputs[X].shape.dims[1] * sizeof(dp_channel_map));
}

static void use_own_moments(const dp_op *op, dp_batch_norm_args *args) {
    args->moments = op->saved != NULL ? (dp_moments *)((char *)op->saved + maps_bytes(op)) : NULL;
    args->total = op->shard.rows * pixels_of(&op->inputs[X]);
    args->summed = false;
}

/* The scratch starts with the slopes. */
static size_t slopes_bytes(const dp_op *op) {
    return dp_align((size_t)op->inputs[X].shape.dims[1] * sizeof(dp_channel_slope));
}

static void add_fused(const dp_op *op, dp_batch_norm_args *args) {
    const dp_slot *parts = &op->extras[DP_FUSED_PARTS];
    void *residual = op->extras[DP_FUSED_RESIDUAL].data;
    args->relu = op->fused.activation == DP_RELU || dp_has_feature(&op->fused, DP_FUSED_RELU_MASK);
    args->mask = op->extras[DP_FUSED_RELU_MASK].data;
    args->residual = op->backward ? NULL : residual;
    args->dresidual = op->backward ? residual : NULL;
    args->residual_maps = op->extras[DP_FUSED_NORM_MAPS].data;
    if (parts->data != NULL) {
        size_t entry = op->backward ? sizeof(dp_gradient_sums) : sizeof(dp_moments);
        size_t bytes = (size_t)dp_slot_elements(parts) * dp_dtype_size(parts->dtype);
        args->parts = parts->data;
        args->part_count = (int64_t)(bytes / entry) / args->channels;
    }
    /* The pooling's kernels write these. */
    if (pools(op)) {
        args->y = args->dx = NULL;
    }
}

/* Only the winners of a pooling have a gradient, so backward's sums are over those. */
static dp_batch_norm_args args_of(const dp_op *op) {
    const dp_slot *x = op->backward && pools(op) ? &op->extras[DP_FUSED_CHOSEN] : &op->inputs[X];
    const dp_shard *shard = &op->shard;
    const bool summed = style_of(op) != DP_EXCHANGE_ONCE;
    char *scratch = op->scratch;
    dp_batch_norm_args args = {.type = x->dtype,
                               .rows = shard->rows * (x->channels_last ? pixels_of(x) : 1),
                               .channels = x->shape.dims[1],
                               .inner = x->channels_last ? 1 : pixels_of(x),
                               .total = shard->total_rows * pixels_of(&op->inputs[X]),
                               .replica = summed ? 0 : shard->replica,
                               .replicas = summed ? 1 : shard->replica_count,
                               .summed = summed,
                               .leads = shard->first_row == 0,
                               .epsilon = (float)settings_of(op)->epsilon,
                               .uses_batch = uses_batch(op),
                               .weight = op->inputs[WEIGHT].data,
                               .bias = op->inputs[BIAS].data,
                               .running_mean = op->inputs[MEAN].data,
                               .running_variance = op->inputs[VARIANCE].data,
                               .x = x->data,
                               .y = op->outputs[0].data,
                               .moments = op->exchange,
                               .maps = op->saved,
                               .dy = op->outputs[0].gradient,
                               .sums = op->gradient_exchange,
                               .slopes = op->inputs[X].gradient != NULL ? op->scratch : NULL,
                               .dx = op->inputs[X].gradient,
                               .dweight = op->inputs[WEIGHT].gradient,
                               .dbias = op->inputs[BIAS].gradient,
                               .accumulate_dweight = op->inputs[WEIGHT].accumulate,
                               .accumulate_dbias = op->inputs[BIAS].accumulate,
                               .scratch = scratch != NULL ? scratch + slopes_bytes(op) : NULL};
    add_fused(op, &args);
    if (style_of(op) == DP_EXCHANGE_DEFERRED) {
        use_own_moments(op, &args);
    }
    return args;
}

static dp_pool2d_args pooling_of(const dp_op *op, const dp_batch_norm_args *norm) {
    return (dp_pool2d_args){.type = norm->type,
                            .images = op->shard.rows,
                            .channels = (int32_t)norm->channels,
                            .window = op->fused.window,
                            .x = op->inputs[X].data,
                            .y = op->outputs[0].data,
                            .winners = op->extras[DP_FUSED_MAX_POOL].data,
                            .dy = norm->dy,
                            .dx = op->inputs[X].gradient,
                            .maps = norm->maps,
                            .relu = norm->relu,
                            .chosen = op->extras[DP_FUSED_CHOSEN].data,
                            .slopes = norm->slopes};
}

static dp_status prepare(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    op->exchange_style = style_of(op);
    DP_REQUIRE(!uses_batch(op) || args.total != 1,
               "training needs more than one value for each channel, but %s has one",
               op->exchange_style == DP_EXCHANGE_DEFERRED
                   ? "with `local_batch_norm` a replica's part of the batch"
                   : "the batch");
    DP_REQUIRE(args.channels <= INT32_MAX, "there are too many channels");
    size_t slot_bytes = (size_t)args.channels * sizeof(dp_moments);
    dp_op_reserve_saved(op,
                        maps_bytes(op) + (op->exchange_style != DP_EXCHANGE_ONCE ? slot_bytes : 0));
    if (uses_batch(op)) {
        op->exchange_floats = args.replicas * (int64_t)(slot_bytes / sizeof(float));
    }
    if (shares_sums(op)) {
        op->gradient_exchange_floats =
            args.channels * (int64_t)(sizeof(dp_gradient_sums) / sizeof(float));
    }
    return DP_OK;
}

/* The rules for BatchNorm's own features do not ask. */
static bool takes(const dp_op *op) {
    uint32_t features = 1 << DP_FUSED_RESIDUAL | 1 << DP_FUSED_NORM_MAPS |
                        (op->fused.activation == DP_RELU ? 1 << DP_FUSED_ACTIVATION : 0);
    return !op->backward && dp_fused_only(op, features);
}

/* A call that has no x, or that writes the output, takes no sums. */
static size_t scratch_bytes(const dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    if (args.x == NULL || op->outputs[0].data != NULL) {
        return 0;
    }
    return slopes_bytes(op) + DP_KERNEL(batch_norm_scratch, op->queue, &args);
}

static size_t extra_bytes(const dp_op *op, int32_t feature) {
    const dp_batch_norm_args args = args_of(op);
    return feature == DP_FUSED_RELU_MASK ? DP_KERNEL(batch_norm_mask_bytes, op->queue, &args) : 0;
}

static int64_t whole_total(const dp_op *op) {
    return op->shard.total_rows * pixels_of(&op->inputs[X]);
}

static dp_status write_terms(const dp_op *op, bool centres) {
    dp_batch_norm_args own = args_of(op);
    use_own_moments(op, &own);
    const dp_moments_terms_args args = {own.moments,     op->exchange, own.channels, own.total,
                                        whole_total(op), centres,      own.leads};
    return DP_KERNEL(moments_terms, op->queue, &args);
}

static dp_status summarize_forward(dp_op *op) {
    dp_batch_norm_args args = args_of(op);
    if (style_of(op) == DP_EXCHANGE_ONCE) {
        return DP_KERNEL(batch_norm_moments, op->queue, &args);
    }
    use_own_moments(op, &args);
    DP_TRY(DP_KERNEL(batch_norm_moments, op->queue, &args));
    return write_terms(op, false);
}

static dp_status refine_forward(dp_op *op) {
    return write_terms(op, true);
}

static dp_status forward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    const dp_pool2d_args pooling = pooling_of(op, &args);
    DP_TRY(DP_KERNEL(batch_norm_forward, op->queue, &args));
    return pools(op) ? DP_KERNEL(pool2d_forward, op->queue, &pooling) : DP_OK;
}

static dp_status summarize_backward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    return DP_KERNEL(batch_norm_sums, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_batch_norm_args args = args_of(op);
    const dp_pool2d_args pooling = pooling_of(op, &args);
    DP_TRY(DP_KERNEL(batch_norm_backward, op->queue, &args));
    return pools(op) && pooling.dx != NULL ? DP_KERNEL(pool2d_backward, op->queue, &pooling)
                                           : DP_OK;
}

static float *unless_frozen(const dp_slot *buffer) {
    return buffer->frozen ? NULL : buffer->data;
}

static dp_status commit(dp_op *op) {
    const dp_batch_norm_args batch = args_of(op);
    const dp_running_statistics_args args = {.progress = op->progress,
                                             .moments = op->exchange,
                                             .channels = batch.channels,
                                             .replicas = batch.replicas,
                                             .summed = style_of(op) != DP_EXCHANGE_ONCE,
                                             .total = whole_total(op),
                                             .momentum = settings_of(op)->momentum,
                                             .mean = unless_frozen(&op->inputs[MEAN]),
                                             .variance = unless_frozen(&op->inputs[VARIANCE]),
                                             .batches = unless_frozen(&op->inputs[BATCHES])};
    return DP_KERNEL(track_statistics, op->queue, &args);
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "batch norm", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = dp_describe_channel_norm, .prepare = prepare, .forward = forward,
            .backward = backward);

static const dp_traits traits = {.bf16_inputs = 1 << X,
                                 .accumulates = 1 << WEIGHT | 1 << BIAS,
                                 .either_layout_inputs = 1 << X,
                                 .is_norm = true,
                                 .takes = takes,
                                 .scratch_bytes = scratch_bytes,
                                 .extra_bytes = extra_bytes,
                                 .summarize_forward = summarize_forward,
                                 .refine_forward = refine_forward,
                                 .summarize_backward = summarize_backward,
                                 .commit = commit};

bool dp_is_batch_norm(const dp_node *node) {
    return node->traits == &traits;
}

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

static dp_status check_call(dp_module *module, const char *name, dp_value x,
                            dp_batch_norm_options *settings, dp_shape *channels) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_start_normalization(module, name, x, &settings->epsilon, &input));
    DP_TRY(dp_within(name, dp_check_channels(input->shape)));
    DP_REQUIRE(settings->momentum >= 0 && settings->momentum <= 1,
               "%s: `momentum` is %g, but must be 0 to 1", name, settings->momentum);
    settings->momentum = settings->momentum != 0 ? settings->momentum : 0.1;
    *channels = DP_SHAPE(input->shape.dims[1]);
    return DP_OK;
}

static dp_status add_node(dp_module *module, const char *name, const dp_value *inputs,
                          const dp_batch_norm_options *settings, dp_value *result) {
    const dp_layer_call call = {
        &operation,
        &traits,
        inputs,
        settings->no_affine ? WEIGHT : INPUT_COUNT,
        {.name = name, .settings = settings, .settings_bytes = sizeof *settings}};
    return dp_build_node(module, &call, result);
}

static dp_status add_batch_norm(dp_module *module, const char *name, dp_value x,
                                const dp_batch_norm_options *options, dp_value *result) {
    dp_batch_norm_options settings;
    dp_shape channels;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(check_call(module, name, x, &settings, &channels));
    dp_value inputs[INPUT_COUNT] = {x};
    if (!settings.no_affine) {
        DP_TRY(dp_declare_affine(module, name, channels, &inputs[WEIGHT], &inputs[BIAS]));
    }
    DP_TRY(declare_buffers(module, name, channels, inputs));
    return add_node(module, name, inputs, &settings, result);
}

static dp_status check_parameter(const dp_module *module, dp_value value, dp_parameter_kind kind,
                                 dp_shape shape) {
    const dp_graph_value *entry = NULL;
    DP_TRY(dp_build_look_up(module, value, &entry));
    DP_REQUIRE(entry->source == DP_SOURCE_PARAMETER &&
                   module->parameters[entry->index].kind == kind &&
                   dp_shapes_equal(entry->shape, shape),
               "it must be a parameter of shape %s, and of the kind that dp_batch_norm declares",
               dp_shape_label(shape).text);
    return DP_OK;
}

static dp_status add_batch_norm_using(dp_module *module, const dp_value *inputs,
                                      const dp_batch_norm_options *options, dp_value *result) {
    static const struct {
        const char *name;
        dp_parameter_kind kind;
    } wanted[INPUT_COUNT] = {[MEAN] = {"`running_mean`", DP_PARAMETER_BUFFER},
                             [VARIANCE] = {"`running_var`", DP_PARAMETER_BUFFER},
                             [BATCHES] = {"`num_batches_tracked`", DP_PARAMETER_COUNTER},
                             [WEIGHT] = {"`weight`", DP_PARAMETER_WEIGHT},
                             [BIAS] = {"`bias`", DP_PARAMETER_WEIGHT}};

    dp_batch_norm_options settings;
    dp_shape channels;

    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(check_call(module, operation.name, inputs[X], &settings, &channels));
    settings.no_affine = inputs[WEIGHT].id == 0 && inputs[BIAS].id == 0;
    for (int32_t i = MEAN; i < (settings.no_affine ? WEIGHT : INPUT_COUNT); i++) {
        DP_TRY(dp_within(wanted[i].name, check_parameter(module, inputs[i], wanted[i].kind,
                                                         i == BATCHES ? DP_SCALAR : channels)));
    }
    DP_REQUIRE(inputs[MEAN].id != inputs[VARIANCE].id &&
                   (settings.no_affine || inputs[WEIGHT].id != inputs[BIAS].id),
               "one parameter is given twice");
    return add_node(module, NULL, inputs, &settings, result);
}

dp_value dp_batch_norm_using(dp_module *module, dp_value x, dp_value weight, dp_value bias,
                             dp_value running_mean, dp_value running_var,
                             dp_value num_batches_tracked, const dp_batch_norm_options *options) {
    dp_value result = dp_no_value();
    const dp_value inputs[] = {x, running_mean, running_var, num_batches_tracked, weight, bias};
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_batch_norm_using(module, inputs, options, &result));
    }
    return result;
}

dp_value dp_batch_norm(dp_module *module, const char *name, dp_value x,
                       const dp_batch_norm_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_batch_norm(module, name, x, options, &result));
    }
    return result;
}
