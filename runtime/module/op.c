#include "runtime/module/op.h"

#include "runtime/base/memory.h"
#include "runtime/base/sized.h"

#include <stdio.h>

dp_status dp_op_call(dp_op *op, dp_op_callback callback) {
    dp_status status = DP_OK;
    if (op->node->built_in) {
        status = callback(op);
    } else {
        dp_forget_message();
        status = dp_callback_status(callback(op));
    }
    if (status != DP_OK) {
        dp_prefix_message("\"%s\"", op->node->name);
    }
    return status;
}

dp_status dp_op_expect(const dp_op *op, int32_t input, dp_dtype dtype) {
    DP_REQUIRE(op->inputs[input].dtype == dtype, "input %d must be of %s type, not %s", input,
               dtype == DP_F32 ? "a floating-point" : "an integer",
               dtype == DP_F32 ? "an integer one" : "a floating-point one");
    return DP_OK;
}

dp_status dp_describe_like_input(dp_op *op) {
    DP_TRY(dp_op_expect(op, 0, DP_F32));
    return dp_op_add_output(op, DP_F32, op->inputs[0].shape);
}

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
    DP_REQUIRE(table->describe != NULL && (table->forward != NULL || node->traits->is_view),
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
        op.inputs[i].dtype = inputs[i]->dtype;
        op.inputs[i].shape = inputs[i]->shape;
        op.inputs[i].parameter = inputs[i]->source == DP_SOURCE_PARAMETER ? inputs[i]->index : -1;
        has_rows |= dp_shape_has_rows(inputs[i]->shape);
    }
    DP_TRY(dp_op_call(&op, node->operation.describe));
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

static dp_status add_output(dp_op *op, dp_dtype dtype, dp_shape shape) {
    DP_REQUIRE(op != NULL && op->describing, "outputs are declared in `describe`");
    DP_REQUIRE(op->output_count < DP_MAX_OP_OUTPUTS, "an operation has at most %d outputs",
               DP_MAX_OP_OUTPUTS);
    DP_REQUIRE(dtype == DP_F32 || dtype == DP_I64, "an output is DP_F32 or DP_I64, not %s",
               dp_dtype_name(dtype));
    DP_TRY(dp_check_shape(dp_shape_with_rows(shape, 1), 1));
    op->outputs[op->output_count].dtype = dtype;
    op->outputs[op->output_count].shape = shape;
    op->output_count++;
    return DP_OK;
}

dp_status dp_op_add_output(dp_op *op, dp_dtype dtype, dp_shape shape) {
    return DP_PUBLIC(add_output(op, dtype, shape));
}

static const dp_slot no_slot = {.shape = {.rank = -1}};

static const dp_slot *input_at(const dp_op *op, int32_t index) {
    return index >= 0 && index < op->node->input_count ? &op->inputs[index] : &no_slot;
}

static const dp_slot *output_at(const dp_op *op, int32_t index) {
    return index >= 0 && index < op->output_count ? &op->outputs[index] : &no_slot;
}

void *dp_op_user(const dp_op *op) {
    return op->node->user;
}

const void *dp_op_settings(const dp_op *op) {
    return op->node->settings;
}

int32_t dp_op_input_count(const dp_op *op) {
    return op->node->input_count;
}

dp_dtype dp_op_input_dtype(const dp_op *op, int32_t index) {
    return input_at(op, index)->dtype;
}

dp_shape dp_op_input_shape(const dp_op *op, int32_t index) {
    return input_at(op, index)->shape;
}

dp_shape dp_op_output_shape(const dp_op *op, int32_t index) {
    return output_at(op, index)->shape;
}

void dp_op_reserve_saved(dp_op *op, size_t bytes) {
    op->saved_bytes = bytes;
}

void dp_op_reserve_scratch(dp_op *op, size_t bytes) {
    op->scratch_bytes = bytes;
}

int64_t dp_op_rows(const dp_op *op) {
    return op->shard.rows;
}

int64_t dp_op_first_row(const dp_op *op) {
    return op->shard.first_row;
}

int64_t dp_op_total_rows(const dp_op *op) {
    return op->shard.total_rows;
}

int32_t dp_op_replica(const dp_op *op) {
    return op->shard.replica;
}

int32_t dp_op_training(const dp_op *op) {
    return op->training;
}

dp_device dp_op_device(const dp_op *op) {
    return op->queue != NULL ? op->queue->device : dp_cpu();
}

void *dp_op_stream(const dp_op *op) {
    return op->queue != NULL ? op->queue->stream : NULL;
}

const void *dp_op_input(const dp_op *op, int32_t index) {
    return input_at(op, index)->data;
}

void *dp_op_output(const dp_op *op, int32_t index) {
    return output_at(op, index)->data;
}

void *dp_op_input_gradient(const dp_op *op, int32_t index) {
    return input_at(op, index)->gradient;
}

const void *dp_op_output_gradient(const dp_op *op, int32_t index) {
    return output_at(op, index)->gradient;
}

void *dp_op_saved(const dp_op *op) {
    return op->saved;
}

void *dp_op_scratch(const dp_op *op) {
    return op->scratch;
}
