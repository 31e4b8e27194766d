/* The first to write a gradient overwrites it, and the rest add to it: directly if their operation
 * can, and otherwise through a buffer of their own. */
#include "runtime/plan/planner.h"

/* Gives the tensor a gradient buffer, and returns whether there is something in it already. */
static bool start_gradient(dp_planner *planner, dp_flow_tensor *tensor) {
    bool started = tensor->gradient_started;
    if (!started) {
        tensor->gradient = tensor->parameter >= 0
                               ? dp_parameter_gradient_buffer(planner, tensor->parameter)
                               : dp_add_array(planner, tensor->count, tensor->gradient_type);
    }
    tensor->gradient_started = true;
    return started || (tensor->parameter >= 0 && planner->request->options.accumulates);
}

/* Hands the tensor a part of its gradient, in a buffer that nothing else reads any more. */
static void contribute(dp_planner *planner, dp_flow_tensor *tensor, int32_t buffer,
                       dp_dtype dtype) {
    if (!tensor->gradient_started && tensor->parameter < 0 && tensor->gradient_type == dtype) {
        tensor->gradient = buffer;
        tensor->gradient_started = true;
        return;
    }
    bool add = start_gradient(planner, tensor);
    if (dp_planner_works_on(planner, tensor->stage)) {
        dp_emit(planner, (dp_step){DP_STEP_CONVERT, .from = buffer, .to = tensor->gradient,
                                   .from_type = dtype, .to_type = tensor->gradient_type,
                                   .count = tensor->count, .add = add});
    }
}

static void default_to_zero(dp_planner *planner, dp_flow_tensor *tensor) {
    if (!start_gradient(planner, tensor) && dp_planner_works_on(planner, tensor->stage)) {
        dp_emit_clear(planner, tensor->gradient, tensor->count, tensor->gradient_type);
    }
}

void dp_plan_output_gradients(dp_planner *planner) {
    const dp_module *module = planner->request->module;
    dp_port *entries = planner->pass->entries;
    for (int32_t i = 0; i < module->output_count; i++) {
        const dp_flow_tensor *output = dp_flow_find(&planner->flow, module->outputs[i].value);
        if (output->has_gradient) {
            int32_t buffer = dp_add_array(planner, output->count, output->gradient_type);
            entries[i] = dp_port_of(planner, output, buffer, output->gradient_type);
        }
    }
    planner->clock++;
    for (int32_t i = 0; i < module->output_count; i++) {
        dp_flow_tensor *output = dp_flow_find(&planner->flow, module->outputs[i].value);
        if (output->has_gradient) {
            contribute(planner, output, entries[i].buffer, output->gradient_type);
        }
    }
}

static bool appears_earlier(const dp_task *task, int32_t input) {
    bool found = false;
    for (int32_t i = 0; i < input; i++) {
        found |= task->inputs[i] == task->inputs[input];
    }
    return found;
}

/* Points the slot at its tensor's gradient, or at a buffer of its own; returns true for that. */
static bool aim_gradient(dp_planner *planner, const dp_task *task, int32_t input, dp_slot *slot) {
    dp_flow_tensor *tensor = dp_task_input(&planner->flow, task, input);
    bool add = start_gradient(planner, tensor);
    bool can_add =
        dp_has_bit(task->node->traits->accumulates, input) && !appears_earlier(task, input);
    bool detour = add && !can_add;
    slot->accumulate = add && can_add;
    slot->gradient_buffer =
        detour ? dp_add_array(planner, tensor->count, tensor->gradient_type) : tensor->gradient;
    return detour;
}

static void plan_node(dp_planner *planner, const dp_task *task) {
    const dp_flow *flow = &planner->flow;
    dp_op *op = &planner->plan->ops[task->node_index];
    for (int32_t i = 0; i < task->output_count && !task->is_loss; i++) {
        dp_flow_tensor *output = dp_task_output(flow, task, i);
        if (dp_dtype_is_float(output->dtype)) {
            default_to_zero(planner, output);
            op->outputs[i].gradient_buffer = output->gradient;
        }
    }
    uint32_t detours = 0;
    for (int32_t i = 0; i < task->input_count; i++) {
        if (dp_task_input(flow, task, i)->has_gradient && !op->inputs[i].updated) {
            detours |= (uint32_t)aim_gradient(planner, task, i, &op->inputs[i]) << i;
        }
    }
    if (op->node != NULL) {
        dp_emit_exchange(planner, op, true);
    }
    if (dp_planner_works_on(planner, task->stage)) {
        const dp_operation *operation = &task->node->operation;
        dp_emit_call(planner, op, task->is_loss ? operation->forward : operation->backward,
                     !task->is_loss);
    }
    for (int32_t i = 0; i < task->input_count; i++) {
        dp_flow_tensor *input = dp_task_input(flow, task, i);
        if (dp_has_bit(detours, i)) {
            contribute(planner, input, op->inputs[i].gradient_buffer, input->gradient_type);
        }
    }
}

void dp_plan_task_backward(dp_planner *planner, const dp_task *task) {
    if (task->kind == DP_TASK_NODE && !task->passes_gradient) {
        plan_node(planner, task);
        return;
    }
    dp_flow_tensor *input = dp_task_input(&planner->flow, task, 0);
    const dp_flow_tensor *output = dp_task_output(&planner->flow, task, 0);
    int32_t buffer = output->gradient;
    if (task->kind == DP_TASK_MOVE) {
        buffer = dp_add_array(planner, output->count, output->gradient_type);
        dp_emit_move(planner, output->stage, output->gradient, input->stage, buffer,
                     (size_t)output->count * dp_dtype_size(output->gradient_type));
    }
    contribute(planner, input, buffer, output->gradient_type);
}

/* Each replica holds a part of a shared input's gradient. */
static void sum_over_replicas(dp_planner *planner, const dp_flow_tensor *input) {
    if (dp_planner_is_idle(planner)) {
        dp_emit_clear(planner, input->gradient, input->count, DP_F32);
    }
    dp_emit(planner, (dp_step){DP_STEP_REDUCE, .to = input->gradient, .count = input->count});
}

void dp_plan_input_gradients(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    for (int32_t i = 0; i < request->module->input_count; i++) {
        dp_flow_tensor *input = dp_flow_find(&planner->flow, request->module->inputs[i].value);
        if (!request->module->inputs[i].gradient || input->stage != request->stage) {
            continue;
        }
        default_to_zero(planner, input);
        if (!dp_shape_has_rows(input->value->shape) && dp_planner_has_peers(planner)) {
            sum_over_replicas(planner, input);
        }
        /* Even an idle replica has an unsplit gradient, which a process with no rows needs. */
        planner->pass->exits[i] = dp_shape_has_rows(input->value->shape)
                                      ? dp_port_of(planner, input, input->gradient, DP_F32)
                                      : (dp_port){input->gradient, DP_F32, input->count, 0};
    }
}
