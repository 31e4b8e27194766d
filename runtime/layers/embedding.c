#include "runtime/backend/kernels/embedding.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/sized.h"
#include "runtime/module/builder.h"

#include <dpar/layers.h>
#include <inttypes.h>
#include <string.h>

enum { INDICES, TABLE };

/* Counted from the start, or -1 if there is none. */
static int64_t padding_of(const dp_embedding_options *settings, int64_t entries) {
    int64_t index = settings->padding_index;
    return settings->has_padding_index ? index + (index < 0 ? entries : 0) : -1;
}

static dp_status check_padding(const dp_embedding_options *settings, int64_t entries) {
    int64_t index = settings->padding_index;
    DP_REQUIRE(settings->has_padding_index || index == 0,
               "`padding_index` is set, but `has_padding_index` is not");
    DP_REQUIRE(index >= -entries && index < entries,
               "`padding_index` is %" PRId64 ", but the table has %" PRId64 " entries", index,
               entries);
    return DP_OK;
}

static dp_status describe(dp_op *op) {
    dp_shape shape = op->inputs[INDICES].shape;
    dp_shape table = op->inputs[TABLE].shape;
    DP_TRY(dp_op_expect(op, INDICES, DP_I64));
    DP_TRY(dp_op_expect(op, TABLE, DP_F32));
    DP_REQUIRE(table.rank == 2 && !dp_shape_has_rows(table),
               "the table's shape is %s, but must be [entries, features]",
               dp_shape_label(table).text);
    DP_REQUIRE(!dp_size_varies(table.dims[0]),
               "the entries of the table %s vary; dp_take_along can index such a value",
               dp_shape_label(table).text);
    DP_REQUIRE(shape.rank < DP_MAX_RANK, "the indices may have rank %d at most", DP_MAX_RANK - 1);
    DP_TRY(check_padding(dp_op_settings(op), table.dims[0]));
    op->limit = (dp_index_limit){.noun = "index", .input = INDICES, .count = table.dims[0]};
    shape.dims[shape.rank++] = table.dims[1];
    return dp_op_add_output(op, DP_F32, shape);
}

static dp_embedding_args args_of(const dp_op *op) {
    const dp_slot *table = &op->inputs[TABLE];
    return (dp_embedding_args){.type = table->dtype,
                               .count = dp_slot_elements(&op->inputs[INDICES]),
                               .entries = table->shape.dims[0],
                               .features = table->shape.dims[1],
                               .padding = padding_of(dp_op_settings(op), table->shape.dims[0]),
                               .indices = op->inputs[INDICES].data,
                               .table = table->data,
                               .y = op->outputs[0].data,
                               .dy = op->outputs[0].gradient,
                               .dtable = table->gradient,
                               .scratch = op->scratch,
                               .progress = op->progress,
                               .node = op->node_index};
}

static dp_status prepare(dp_op *op) {
    const dp_embedding_args args = args_of(op);
    DP_REQUIRE(args.count < INT32_MAX && args.entries < INT32_MAX,
               "there are %" PRId64 " indices and %" PRId64 " entries, but each must be below %d",
               args.count, args.entries, INT32_MAX);
    if (op->inputs[TABLE].wants_gradient) {
        dp_op_reserve_scratch(op, DP_KERNEL(embedding_scratch, op->queue, &args));
    }
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    const dp_embedding_args args = args_of(op);
    return DP_KERNEL(embedding_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_embedding_args args = args_of(op);
    if (!op->inputs[TABLE].accumulate) {
        const dp_convert_args clear = {
            .item_count = 1,
            .items = {
                {.to = args.dtable, .count = args.entries * args.features, .to_type = DP_F32}}};
        DP_TRY(DP_KERNEL(convert, op->queue, &clear));
    }
    return DP_KERNEL(embedding_backward, op->queue, &args);
}

static dp_status add_lookup(dp_module *module, const char *name, const dp_value *inputs,
                            const dp_embedding_options *options, dp_value *result) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "embedding", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);
    static const dp_traits traits = {
        .bf16_inputs = 1 << TABLE, .fp32_gradients = 1 << TABLE, .accumulates = 1 << TABLE};
    dp_embedding_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    const dp_operation_options applied = {
        .name = name, .settings = &settings, .settings_bytes = sizeof settings};
    return dp_build_node(module, &(dp_layer_call){&operation, &traits, inputs, 2, applied}, result);
}

static dp_status add_embedding(dp_module *module, const char *name, dp_value indices,
                               dp_shape shape, const dp_embedding_options *options,
                               dp_value *result) {
    dp_value inputs[] = {indices, dp_no_value()};
    DP_TRY(dp_build_parameter(
        module, name, ".weight", shape,
        DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_NORMAL, .scale = 1), &inputs[TABLE]));
    DP_TRY(add_lookup(module, name, inputs, options, result));
    int64_t padding = padding_of(module->nodes[module->node_count - 1].settings, shape.dims[0]);
    if (padding >= 0) {
        float *table = module->parameters[module->parameter_count - 1].values;
        memset(table + padding * shape.dims[1], 0, (size_t)shape.dims[1] * sizeof(float));
    }
    return DP_OK;
}

dp_value dp_embedding(dp_module *module, const char *name, dp_value indices, int64_t entries,
                      int64_t features, const dp_embedding_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(
            module, __func__,
            add_embedding(module, name, indices, DP_SHAPE(entries, features), options, &result));
    }
    return result;
}

dp_value dp_embedding_using(dp_module *module, dp_value indices, dp_value table,
                            const dp_embedding_options *options) {
    dp_value result = dp_no_value();
    const dp_value inputs[] = {indices, table};
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_lookup(module, NULL, inputs, options, &result));
    }
    return result;
}
