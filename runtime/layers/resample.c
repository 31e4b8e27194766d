#include "runtime/layers/resample.h"

#include "runtime/layers/window.h"

/* Dimension 1 counts as the channels if it is not the batch and is not itself resampled. */
static bool has_channels(dp_shape x, const dp_resample_settings *settings) {
    return x.rank - settings->dimensions >= 2;
}

static dp_status describe(dp_op *op) {
    const dp_resample_settings *settings = dp_op_settings(op);
    dp_shape shape = op->inputs[0].shape;
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    if (has_channels(shape, settings)) {
        DP_TRY(dp_check_window_size("the input's count of channels", shape.dims[1], 1));
    }
    shape.dims[shape.rank - 1] = settings->across.out;
    if (settings->dimensions == 2) {
        shape.dims[shape.rank - 2] = settings->down.out;
    }
    return dp_op_add_output(op, DP_F32, shape);
}

static size_t table_bytes(dp_resampled_axis axis) {
    return (size_t)axis.out * sizeof(dp_sources) + (size_t)axis.in * sizeof(dp_readers);
}

static dp_status prepare(dp_op *op) {
    const dp_resample_settings *settings = dp_op_settings(op);
    dp_op_reserve_saved(op, table_bytes(settings->down) + table_bytes(settings->across));
    return DP_OK;
}

static dp_axis_table table_at(void *memory, dp_resampled_axis axis) {
    dp_sources *sources = memory;
    return (dp_axis_table){sources, (dp_readers *)(sources + axis.out)};
}

static dp_resample_args args_of(const dp_op *op, const void *from, void *to) {
    const dp_resample_settings *settings = dp_op_settings(op);
    const dp_slot *x = &op->inputs[0];
    int64_t channels = has_channels(x->shape, settings) ? x->shape.dims[1] : 1;
    return (dp_resample_args){
        .type = x->dtype,
        .images = dp_slot_elements(x) / channels / settings->down.in / settings->across.in,
        .channels = (int32_t)channels,
        .down = settings->down,
        .across = settings->across,
        .fill = settings->fill,
        .rows = table_at(op->saved, settings->down),
        .columns = table_at((char *)op->saved + table_bytes(settings->down), settings->across),
        .from = from,
        .to = to};
}

static dp_status forward(dp_op *op) {
    const dp_resample_args args = args_of(op, op->inputs[0].data, op->outputs[0].data);
    return DP_KERNEL(resample_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_resample_args args = args_of(op, op->outputs[0].gradient, op->inputs[0].gradient);
    return DP_KERNEL(resample_backward, op->queue, &args);
}

dp_status dp_add_resampling(dp_module *module, const char *name, dp_value x,
                            dp_resample_settings settings, dp_value *result) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "resample",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits with_channels = {.bf16_inputs = 1, .channels_last_inputs = 1};
    static const dp_traits without_channels = {.bf16_inputs = 1};
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, x, &input));
    if (settings.dimensions == 1) {
        settings.down = (dp_resampled_axis){DP_RESAMPLE_FILL, .in = 1, .out = 1};
    }
    const dp_layer_call call = {
        &operation,
        has_channels(input->shape, &settings) ? &with_channels : &without_channels,
        &x,
        1,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}
