#include "runtime/layers/resample.h"

#include "runtime/layers/window.h"

#include <inttypes.h>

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

dp_status dp_check_padding(int64_t in, int64_t before, int64_t after, dp_resampling kind) {
    DP_REQUIRE(in + dp_min(before, 0) + dp_min(after, 0) > 0,
               "a padding of %" PRId64 " and %" PRId64 " crops all %" PRId64 " elements", before,
               after, in);
    DP_REQUIRE(kind != DP_RESAMPLE_REFLECT || dp_max(before, after) < in,
               "a padding of %" PRId64
               " cannot be reflected: it must be less than the size %" PRId64,
               dp_max(before, after), in);
    return DP_OK;
}

static bool stretches(dp_resampling kind) {
    return kind == DP_RESAMPLE_NEAREST || kind == DP_RESAMPLE_LINEAR;
}

/* As in PyTorch, positions follow the factor that was given, not the ratio of the rounded sizes. */
static void stretch(dp_resampled_axis *axis, double factor, bool align_corners) {
    int64_t in = axis->in;
    int64_t out = axis->out;
    /* PyTorch's CPU kernels keep or repeat each pixel at these sizes, whatever the factor. */
    if (out == in || (out == 2 * in && axis->kind == DP_RESAMPLE_NEAREST)) {
        axis->kind = DP_RESAMPLE_NEAREST;
        axis->scale = (float)in / (float)out;
    } else if (align_corners) {
        axis->scale = out > 1 ? (float)(in - 1) / (float)(out - 1) : 0;
    } else {
        axis->scale = factor != 0 ? (float)(1 / factor) : (float)in / (float)out;
        axis->centre = 0.5F;
    }
}

/* Along the last dimension but `back`. */
static dp_resampled_axis axis_of(const dp_op *op, int32_t back) {
    const dp_resample_settings *settings = dp_op_settings(op);
    if (back >= settings->dimensions) {
        return (dp_resampled_axis){DP_RESAMPLE_FILL, .in = 1, .out = 1};
    }
    const dp_resampled_dimension *given = back == 0 ? &settings->across : &settings->down;
    int64_t dimension = op->inputs[0].shape.rank - 1 - back;
    dp_resampled_axis axis = {
        (dp_resampling)given->kind, (int32_t)op->inputs[0].shape.dims[dimension],
        (int32_t)op->outputs[0].shape.dims[dimension], .before = given->before};
    if (stretches(axis.kind)) {
        stretch(&axis, given->factor, settings->align_corners != 0);
    }
    return axis;
}

static size_t table_bytes(dp_resampled_axis axis) {
    return (size_t)axis.out * sizeof(dp_sources) + (size_t)axis.in * sizeof(dp_readers);
}

/* The builder has checked only the sizes that are fixed. */
static dp_status prepare(dp_op *op) {
    const dp_resample_settings *settings = dp_op_settings(op);
    for (int32_t back = 0; back < settings->dimensions; back++) {
        int64_t in = op->inputs[0].shape.dims[op->inputs[0].shape.rank - 1 - back];
        int64_t out = op->outputs[0].shape.dims[op->inputs[0].shape.rank - 1 - back];
        DP_TRY(dp_check_image_size("the input's size", in));
        DP_TRY(dp_check_image_size("the output's size", out));
        const dp_resampled_axis axis = axis_of(op, back);
        if (!stretches(axis.kind) && axis.kind != DP_RESAMPLE_AVERAGE) {
            DP_TRY(dp_check_padding(in, axis.before, out - in - axis.before, axis.kind));
        }
    }
    dp_op_reserve_saved(op, table_bytes(axis_of(op, 1)) + table_bytes(axis_of(op, 0)));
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
    const dp_resampled_axis down = axis_of(op, 1);
    const dp_resampled_axis across = axis_of(op, 0);
    return (dp_resample_args){.type = x->dtype,
                              .images = dp_slot_elements(x) / channels / down.in / across.in,
                              .channels = (int32_t)channels,
                              .down = down,
                              .across = across,
                              .fill = settings->fill,
                              .rows = table_at(op->saved, down),
                              .columns = table_at((char *)op->saved + table_bytes(down), across),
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
    const dp_layer_call call = {
        &operation,
        has_channels(input->shape, &settings) ? &with_channels : &without_channels,
        &x,
        1,
        {.name = name, .settings = &settings, .settings_bytes = sizeof settings}};
    return dp_build_node(module, &call, result);
}
