/* A node of the graph: taking an operation's table, and asking it for its outputs. */
#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/module/op.h"

#include <inttypes.h>
#include <stdio.h>

dp_status dp_node_define(dp_node *node, const dp_operation *operation, const dp_traits *traits,
                         const char *name) {
    static const dp_traits no_traits;
    const uint64_t known_flags = 2 * DP_OP_BACKWARD_IGNORES_OUTPUTS - 1;
    DP_REQUIRE_POINTER(operation);
    dp_operation *table = &node->operation;
    DP_TRY(DP_READ_OPTIONS(operation, *table));
    node->built_in = traits != NULL;
    node->traits = traits != NULL ? traits : &no_traits;
    DP_REQUIRE(table->name != NULL, "the operation's `name` is NULL");
    DP_REQUIRE(node->built_in || (table->describe != NULL && table->forward != NULL),
               "operation \"%s\" needs both `describe` and `forward`", table->name);
    DP_REQUIRE((table->flags & ~known_flags) == 0, "operation \"%s\" has unknown flags",
               table->name);
    if (node->built_in) {
        table->flags |= DP_OP_CPU | DP_OP_CUDA | DP_OP_CAPTURABLE;
    } else if ((table->flags & DP_OP_CUDA) == 0) {
        table->flags |= DP_OP_CPU;
    }
    (void)snprintf(node->name, sizeof node->name, "%s", name != NULL ? name : table->name);
    table->name = NULL;
    return DP_OK;
}

dp_status dp_node_describe(dp_node *node, int32_t node_index, const dp_graph_value *const *inputs,
                           dp_graph_value outputs[DP_MAX_OP_OUTPUTS]) {
    dp_op op = {.node = node, .node_index = node_index, .describing = true};
    bool has_rows = false;
    for (int32_t i = 0; i < node->input_count; i++) {
        DP_REQUIRE(!dp_spans_whole_batch(inputs[i]->shape),
                   "\"%s\" cannot take the shape %s, which spans the whole batch; apply it before "
                   "dp_whole_batch",
                   node->name, dp_shape_label(inputs[i]->shape).text);
        op.inputs[i].dtype = inputs[i]->dtype;
        op.inputs[i].shape = inputs[i]->shape;
        op.inputs[i].parameter = inputs[i]->source == DP_SOURCE_PARAMETER ? inputs[i]->index : -1;
        has_rows |= dp_shape_has_rows(inputs[i]->shape);
    }
    bool before = dp_runs_callbacks();
    dp_set_runs_callbacks(true);
    dp_status status = dp_op_call(&op, node->operation.describe);
    dp_set_runs_callbacks(before);
    DP_TRY(status);
    DP_REQUIRE(op.output_count > 0, "\"%s\" declared no output", node->name);
    for (int32_t i = 0; i < op.output_count; i++) {
        /* An output without rows from inputs with rows would depend on how the batch is split. */
        DP_REQUIRE(dp_shape_has_rows(op.outputs[i].shape) == has_rows,
                   "\"%s\": an output must start with DP_BATCH if, and only if, an input does",
                   node->name);
        outputs[i] =
            (dp_graph_value){op.outputs[i].dtype, op.outputs[i].shape, DP_SOURCE_NODE, node_index};
    }
    node->output_count = op.output_count;
    node->limit = op.limit;
    return DP_OK;
}

dp_label dp_index_range(const dp_index_limit *limit, int64_t count) {
    dp_label range;
    if (limit->is_length) {
        (void)snprintf(range.text, sizeof range.text,
                       "it must be 0 to %" PRId64 ", the length that the rows are padded to",
                       count - 1);
    } else {
        (void)snprintf(range.text, sizeof range.text,
                       "there are %" PRId64 ", numbered 0 to %" PRId64, count, count - 1);
    }
    return range;
}

dp_status dp_index_error(const dp_module *module, const dp_fault *fault) {
    static const dp_index_limit labels = {.noun = "label"};
    const dp_node *node = fault->node < module->node_count ? &module->nodes[fault->node] : NULL;
    const dp_index_limit *limit = node != NULL ? &node->limit : &labels;
    return DP_FAIL(DP_ERROR_ARGUMENT, "\"%s\": %s %" PRId64 " is out of range: %s",
                   node != NULL ? node->name : "loss", limit->noun, fault->value,
                   dp_index_range(limit, fault->limit).text);
}

dp_status dp_node_check_device(const dp_node *node, dp_device device) {
    bool gpu = device.kind == DP_DEVICE_CUDA;
    if ((node->operation.flags & (gpu ? DP_OP_CUDA : DP_OP_CPU)) == 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "\"%s\" cannot run on %s: its flags lack %s",
                       node->name, gpu ? "a GPU" : "the CPU", gpu ? "DP_OP_CUDA" : "DP_OP_CPU");
    }
    if (gpu && node->traits->needs_cudnn && !DP_WITH_CUDNN) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "\"%s\" needs cuDNN to run on a GPU, and dpar was built without it: install "
                       "cuDNN 9 and configure with -DDPAR_CUDNN=ON, or use the CPU",
                       node->name);
    }
    return DP_OK;
}
