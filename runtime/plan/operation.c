#include "runtime/plan/operation.h"

#include "runtime/base/memory.h"

static void describe_tensor(const dp_plan *plan, int32_t id, dp_slot *slot) {
    const dp_ir_tensor *tensor = &plan->tensors[id];
    slot->tensor = id;
    slot->dtype = tensor->dtype;
    slot->shape = tensor->shape;
    slot->channels_last = dp_layout_of(tensor) == DP_CHANNELS_LAST;
    slot->parameter = tensor->parameter;
    slot->frozen =
        tensor->parameter >= 0 && plan->request.module->parameters[tensor->parameter].frozen;
}

void dp_instance_op(const dp_plan *plan, int32_t node, dp_op *op) {
    const dp_plan_request *request = &plan->request;
    const dp_instance *instance = &plan->instances[node];
    *op = (dp_op){.node = instance->node,
                  .node_index = node,
                  .recomputes = plan->request.module->recomputed_block_count > 0,
                  .output_count = instance->node->output_count,
                  .shard = request->shard,
                  .device_index = request->device_index,
                  .training = request->options.training,
                  .local_batch_norm = request->local_batch_norm,
                  .queue = request->queue,
                  .scratch_bytes = instance->scratch_bytes};
    for (int32_t i = 0; i < instance->node->input_count; i++) {
        describe_tensor(plan, instance->inputs[i], &op->inputs[i]);
        op->inputs[i].wants_gradient =
            instance->runs_backward && plan->tensors[instance->inputs[i]].has_gradient;
    }
    for (int32_t i = 0; i < op->output_count; i++) {
        describe_tensor(plan, instance->outputs[i], &op->outputs[i]);
    }
}

dp_slot *dp_operand_slot(dp_op *op, const dp_operand *operand) {
    switch (operand->role) {
    case DP_ROLE_INPUT:
    case DP_ROLE_INPUT_GRADIENT:
        return &op->inputs[operand->index];
    case DP_ROLE_OUTPUT:
    case DP_ROLE_OUTPUT_GRADIENT:
        return &op->outputs[operand->index];
    case DP_ROLE_EXTRA:
        return &op->extras[operand->index];
    case DP_ROLE_SAVED:
    case DP_ROLE_SCRATCH:
    case DP_ROLE_SPARE:
    case DP_ROLE_EXCHANGE:
    case DP_ROLE_GRADIENT_EXCHANGE:
        break;
    }
    return NULL;
}

void **dp_operand_pointer(dp_op *op, const dp_operand *operand) {
    switch (operand->role) {
    case DP_ROLE_INPUT:
    case DP_ROLE_OUTPUT:
    case DP_ROLE_EXTRA:
        return &dp_operand_slot(op, operand)->data;
    case DP_ROLE_INPUT_GRADIENT:
    case DP_ROLE_OUTPUT_GRADIENT:
        return &dp_operand_slot(op, operand)->gradient;
    case DP_ROLE_SAVED:
        return &op->saved;
    case DP_ROLE_SCRATCH:
        return &op->scratch;
    case DP_ROLE_SPARE:
        return &op->spare;
    case DP_ROLE_EXCHANGE:
        return &op->exchange;
    case DP_ROLE_GRADIENT_EXCHANGE:
        break;
    }
    return &op->gradient_exchange;
}

static size_t fill_pointer(const dp_op *op, const dp_slot *slot, void **pointer) {
    if (*pointer != NULL) {
        return 0;
    }
    *pointer = op->spare;
    return (size_t)dp_slot_elements(slot) * dp_dtype_size(slot->dtype);
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

size_t dp_fill_unused_pointers(const dp_plan *plan, dp_op *op) {
    bool has_backward =
        plan->instances[op->node_index].runs_backward && op->node->operation.backward != NULL;
    size_t bytes = 0;
    for (dp_slot *input = op->inputs; input < op->inputs + op->node->input_count; input++) {
        bytes = larger(bytes, fill_pointer(op, input, &input->data));
        bytes =
            larger(bytes, input->wants_gradient ? fill_pointer(op, input, &input->gradient) : 0);
    }
    for (dp_slot *output = op->outputs; output < op->outputs + op->output_count; output++) {
        bytes = larger(bytes, fill_pointer(op, output, &output->data));
        if (has_backward && dp_dtype_is_float(output->dtype)) {
            bytes = larger(bytes, fill_pointer(op, output, &output->gradient));
        }
    }
    return bytes;
}

void dp_task_op(const dp_plan *plan, const dp_task *task, dp_op *op) {
    static _Alignas(DP_ALIGNMENT) char placeholder;
    dp_instance_op(plan, task->node, op);
    op->backward = task->phase == DP_PHASE_BACKWARD || task->phase == DP_PHASE_SUMMARIZE_BACKWARD;
    op->fused = task->fused;
    op->follows_sibling = task->follows_sibling;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        dp_slot *slot = dp_operand_slot(op, operand);
        if (operand->role == DP_ROLE_EXTRA) {
            describe_tensor(plan, operand->tensor, slot);
        }
        if (operand->role == DP_ROLE_EXTRA || operand->role == DP_ROLE_INPUT_GRADIENT) {
            slot->accumulate = operand->access == DP_MODIFIES;
            slot->updated = operand->access == DP_UPDATES;
        }
        *dp_operand_pointer(op, operand) = operand->access != DP_UPDATES ? &placeholder : NULL;
    }
}

dp_op_callback dp_task_callback(const dp_plan *plan, const dp_task *task) {
    const dp_node *node = dp_task_node(plan, task);
    switch (task->phase) {
    case DP_PHASE_FORWARD:
        return node->operation.forward;
    case DP_PHASE_BACKWARD:
        return node->operation.backward;
    case DP_PHASE_SUMMARIZE_FORWARD:
        return node->traits->summarize_forward;
    case DP_PHASE_REFINE_FORWARD:
        return node->traits->refine_forward;
    case DP_PHASE_SUMMARIZE_BACKWARD:
        return node->traits->summarize_backward;
    case DP_PHASE_COMMIT:
        break;
    }
    return node->traits->commit;
}
