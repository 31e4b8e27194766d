#include "runtime/module/op.h"

dp_status dp_op_call(dp_op *op, dp_op_callback callback) {
    dp_status status = DP_OK;
    if (op->node->built_in) {
        status = callback(op);
    } else {
        dp_begin_callback();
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

static dp_status add_output(dp_op *op, dp_dtype dtype, dp_shape shape) {
    DP_REQUIRE(op != NULL && op->describing, "outputs are declared in `describe`");
    DP_REQUIRE(op->output_count < DP_MAX_OP_OUTPUTS, "an operation has at most %d outputs",
               DP_MAX_OP_OUTPUTS);
    DP_REQUIRE(dtype == DP_F32 || dtype == DP_I64, "an output is DP_F32 or DP_I64, not %s",
               dp_dtype_name(dtype));
    DP_TRY(dp_check_value_shape(dp_shape_with_rows(shape, 1)));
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

int32_t dp_op_device_index(const dp_op *op) {
    return op->device_index;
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
