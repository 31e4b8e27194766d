#include "runtime/plan/planner.h"

static int32_t leaf_buffer(dp_planner *planner, const dp_flow_tensor *tensor, bool as_bf16) {
    size_t size = dp_dtype_size(as_bf16 ? DP_BF16 : tensor->dtype);
    size_t bytes = (size_t)tensor->count * size;
    if (tensor->parameter >= 0) {
        size_t offset =
            (size_t)planner->request->module->parameters[tensor->parameter].offset * size;
        return dp_add_buffer(planner, as_bf16 ? DP_SPACE_BF16_WEIGHTS : DP_SPACE_WEIGHTS, offset,
                             bytes);
    }
    bool constants = tensor->value->source == DP_SOURCE_CONSTANTS;
    return dp_add_buffer(planner, constants ? DP_SPACE_CONSTANTS : DP_SPACE_ACTIVATIONS, 0, bytes);
}

static void plan_leaves(dp_planner *planner) {
    const dp_flow *flow = &planner->flow;
    for (dp_flow_tensor *tensor = flow->tensors; tensor < flow->tensors + flow->tensor_count;
         tensor++) {
        if (tensor->producer >= 0) {
            continue;
        }
        tensor->buffer = leaf_buffer(planner, tensor, false);
        if (tensor->value->source == DP_SOURCE_INPUT) {
            planner->pass->entries[tensor->value->index] =
                dp_port_of(planner, tensor, tensor->buffer, tensor->dtype);
        }
    }
    planner->clock++;
}

static dp_slot slot_of(const dp_planner *planner, const dp_flow_tensor *tensor) {
    return (dp_slot){.dtype = tensor->dtype,
                     .shape =
                         dp_shape_with_rows(tensor->value->shape, planner->request->shard.rows),
                     .has_rows = dp_shape_has_rows(tensor->value->shape),
                     .parameter = tensor->parameter,
                     .frozen = tensor->parameter >= 0 &&
                               planner->request->module->parameters[tensor->parameter].frozen,
                     .buffer = tensor->buffer};
}

/* An op may update its parameters only if nothing else reads them or adds to their gradients. */
static bool updates_in_place(const dp_planner *planner, const dp_task *task) {
    uint32_t candidates = task->node->traits->updates;
    bool possible =
        planner->plan->style == DP_STYLE_EARLY && task->runs_backward && candidates != 0;
    for (int32_t i = 0; possible && i < task->input_count; i++) {
        const dp_flow_tensor *input = dp_task_input(&planner->flow, task, i);
        if (dp_has_bit(candidates, i)) {
            possible = input->parameter >= 0 && input->uses == 1 && input->has_gradient;
        }
    }
    return possible;
}

static dp_status prepare_op(dp_planner *planner, const dp_task *task, dp_op *op) {
    const dp_plan_request *request = planner->request;
    const dp_node *node = task->node;
    *op = (dp_op){.node = node,
                  .node_index = task->node_index,
                  .output_count = task->output_count,
                  .shard = request->shard,
                  .device_index = request->device_index,
                  .training = request->options.training,
                  .relu = task->relu,
                  .mask_input = task->mask_input,
                  .queue = request->queue};
    uint32_t updated = updates_in_place(planner, task) ? node->traits->updates : 0;
    for (int32_t i = 0; i < task->input_count; i++) {
        const dp_flow_tensor *input = dp_task_input(&planner->flow, task, i);
        dp_slot *slot = &op->inputs[i];
        *slot = slot_of(planner, input);
        slot->wants_gradient = task->runs_backward && input->has_gradient;
        slot->updated = dp_has_bit(updated, i);
        if (dp_has_bit(task->bf16_inputs, i)) {
            slot->dtype = DP_BF16;
            slot->buffer = leaf_buffer(planner, input, true);
        }
    }
    for (int32_t i = 0; i < task->output_count; i++) {
        op->outputs[i] = slot_of(planner, dp_task_output(&planner->flow, task, i));
    }
    if (node->operation.prepare != NULL) {
        DP_TRY(dp_op_call(op, node->operation.prepare));
    }
    if (op->saved_bytes > 0) {
        op->saved_buffer = dp_add_buffer(planner, DP_SPACE_ACTIVATIONS, 0, op->saved_bytes);
    }
    return DP_OK;
}

static dp_status plan_node(dp_planner *planner, const dp_task *task) {
    const dp_plan_request *request = planner->request;
    bool joins_exchanges = task->node->traits->summarize_forward != NULL && !request->flushes;
    if (task->stage != request->stage || (dp_planner_is_idle(planner) && !joins_exchanges)) {
        return DP_OK;
    }
    dp_op *op = &planner->plan->ops[task->node_index];
    DP_TRY(prepare_op(planner, task, op));
    dp_emit_exchange(planner, op, false);
    if (!dp_planner_is_idle(planner) && !task->aliases && !task->is_loss) {
        dp_emit_call(planner, op, task->node->operation.forward, false);
    }
    return DP_OK;
}

static dp_status plan_task(dp_planner *planner, const dp_task *task) {
    const dp_flow_tensor *input = dp_task_input(&planner->flow, task, 0);
    dp_flow_tensor *outputs = dp_task_output(&planner->flow, task, 0);
    for (int32_t i = 0; i < task->output_count; i++) {
        outputs[i].buffer = task->aliases
                                ? input->buffer
                                : dp_add_array(planner, outputs[i].count, outputs[i].dtype);
    }
    if (task->kind == DP_TASK_NODE) {
        return plan_node(planner, task);
    }
    if (task->kind == DP_TASK_MOVE) {
        dp_emit_move(planner, input->stage, input->buffer, task->stage, outputs->buffer,
                     (size_t)input->count * dp_dtype_size(input->dtype));
    } else if (dp_planner_works_on(planner, task->stage)) {
        dp_emit(planner, (dp_step){DP_STEP_CONVERT, .from = input->buffer, .to = outputs->buffer,
                                   .from_type = input->dtype, .to_type = outputs->dtype,
                                   .count = input->count});
    }
    return DP_OK;
}

dp_status dp_plan_forward(dp_planner *planner) {
    plan_leaves(planner);
    for (int32_t i = 0; i < planner->flow.task_count && planner->status == DP_OK; i++) {
        DP_TRY(plan_task(planner, &planner->flow.tasks[i]));
    }
    return planner->status;
}
