/* Reverse-mode differentiation of the forward tasks. */
#include "runtime/plan/passes/derivatives.h"
#include "runtime/plan/passes/passes.h"
#include "runtime/plan/passes/view_gradients.h"

static uint32_t wanted_inputs(const dp_adjoints *adjoints, const dp_instance *instance) {
    uint32_t wanted = 0;
    for (int32_t i = 0; i < instance->node->input_count; i++) {
        wanted |= (uint32_t)dp_has_gradient(adjoints, instance->inputs[i]) << i;
    }
    return wanted;
}

/* Whether the call can write its part of a parameter's gradient in that gradient's own place. */
static bool writes_in_place(const dp_plan *plan, const dp_instance *instance, int32_t input) {
    int32_t parameter = plan->tensors[instance->inputs[input]].parameter;
    bool possible = parameter >= 0 && (dp_has_bit(instance->node->traits->accumulates, input) ||
                                       !dp_parameter_gradient_started(plan, parameter));
    for (int32_t i = 0; possible && i < input; i++) {
        possible = plan->tensors[instance->inputs[i]].parameter != parameter;
    }
    return possible;
}

/* Appends the call, as the writer of the gradients of the `written` inputs. */
static void append_writer(dp_adjoints *adjoints, dp_task task, uint32_t written) {
    dp_plan *plan = adjoints->plan;
    const dp_instance *instance = &plan->instances[task.node];
    int32_t parts[DP_MAX_OP_INPUTS] = {0};
    for (int32_t i = 0; i < instance->node->input_count; i++) {
        const dp_ir_tensor input = plan->tensors[instance->inputs[i]];
        dp_operand place = {.access = DP_WRITES};
        if (dp_has_bit(written, i) && writes_in_place(plan, instance, i)) {
            place = dp_claim_parameter_gradient(plan, input.parameter);
        } else if (dp_has_bit(written, i)) {
            bool fp32 = dp_has_bit(instance->node->traits->fp32_gradients, i);
            parts[i] = dp_add_part(plan, instance->inputs[i], fp32 ? DP_F32 : input.dtype);
            place.tensor = parts[i];
        }
        dp_add_operand(plan, &task, DP_ROLE_INPUT_GRADIENT, i, place.access, place.tensor);
    }
    dp_append(plan, task);
    for (int32_t i = 0; i < instance->node->input_count; i++) {
        if (parts[i] != 0) {
            dp_contribute(adjoints, instance->inputs[i], parts[i]);
        }
    }
}

/* A call that reads the outputs' gradients, the `read` inputs, and whatever forward kept for it. */
static dp_task backward_call(dp_adjoints *adjoints, dp_phase phase, uint32_t read) {
    dp_plan *plan = adjoints->plan;
    const dp_instance *instance = &plan->instances[adjoints->node];
    const dp_node *node = instance->node;
    dp_task task = {
        .kind = DP_TASK_CALL, .node = adjoints->node, .stage = node->stage, .phase = phase};
    for (int32_t i = 0; i < node->input_count; i++) {
        /* A caller's backward may read a parameter whatever its flags say: that memory lasts, and
         * so must the copy of another stage's. */
        bool lasts = !node->built_in &&
                     (dp_base_of(plan, instance->inputs[i])->parameter >= 0 ||
                      plan->request.module->values[node->inputs[i]].source == DP_SOURCE_PARAMETER);
        dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_READS,
                       dp_has_bit(read, i) || lasts ? instance->inputs[i] : 0);
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        int32_t output = instance->outputs[i];
        dp_dtype dtype = plan->tensors[output].dtype;
        bool ignored = (node->operation.flags & DP_OP_BACKWARD_IGNORES_OUTPUTS) != 0;
        dp_add_operand(plan, &task, DP_ROLE_OUTPUT, i, DP_READS, ignored ? 0 : output);
        if (dp_dtype_is_float(dtype)) {
            dp_add_operand(plan, &task, DP_ROLE_OUTPUT_GRADIENT, i, DP_READS,
                           dp_gradient_as(adjoints, output, dtype));
        }
    }
    /* A caller's backward may use its saved memory as it likes. */
    dp_add_operand(plan, &task, DP_ROLE_SAVED, 0, node->built_in ? DP_READS : DP_MODIFIES,
                   instance->saved);
    dp_add_operand(plan, &task, DP_ROLE_GRADIENT_EXCHANGE, 0,
                   phase == DP_PHASE_BACKWARD ? DP_READS : DP_WRITES, instance->gradient_exchange);
    return task;
}

static void differentiate_call(dp_adjoints *adjoints) {
    dp_plan *plan = adjoints->plan;
    const dp_instance *instance = &plan->instances[adjoints->node];
    const dp_node *node = instance->node;
    const dp_traits *traits = node->traits;
    uint32_t read = node->operation.flags & DP_OP_BACKWARD_IGNORES_INPUTS ? 0 : UINT32_MAX;
    uint32_t wanted = wanted_inputs(adjoints, instance);
    uint32_t computed = wanted & ~traits->bias_inputs;
    if (instance->gradient_exchange != 0) {
        dp_append(plan, backward_call(adjoints, DP_PHASE_SUMMARIZE_BACKWARD, read));
    }
    if (traits->gradient_reads == NULL) {
        append_writer(adjoints, backward_call(adjoints, DP_PHASE_BACKWARD, read), computed);
    }
    for (int32_t i = 0; i < node->input_count; i++) {
        if (traits->gradient_reads != NULL && dp_has_bit(computed, i)) {
            append_writer(adjoints,
                          backward_call(adjoints, DP_PHASE_BACKWARD, traits->gradient_reads[i]),
                          1U << i);
        } else if (dp_has_bit(wanted & traits->bias_inputs, i)) {
            dp_contribute_repeats(adjoints, instance->inputs[i],
                                  dp_gradient_of(adjoints, instance->outputs[0]));
        }
    }
}

/* A reshape's gradient is reshaped back, and a move's is moved back. */
static void reverse(dp_adjoints *adjoints, const dp_task *forward) {
    dp_plan *plan = adjoints->plan;
    int32_t input = dp_task_input(plan, forward, 0);
    int32_t output = dp_task_output(plan, forward, 0);
    if (adjoints->of[output] == 0) {
        return;
    }
    int32_t gradient = dp_gradient_of(adjoints, output);
    int32_t part = dp_add_part(plan, input, plan->tensors[gradient].dtype);
    if (forward->kind == DP_TASK_VIEW) {
        dp_make_view(plan, part, gradient);
    }
    dp_task task = {
        .kind = forward->kind, .node = forward->node, .stage = plan->tensors[input].stage};
    dp_add_operand(plan, &task, DP_ROLE_INPUT, 0, DP_READS, gradient);
    dp_add_operand(plan, &task, DP_ROLE_OUTPUT, 0, DP_WRITES, part);
    dp_append(plan, task);
    dp_contribute(adjoints, input, part);
}

/* Backward for the tasks before `end`. */
static void differentiate(dp_adjoints *adjoints, int32_t end) {
    dp_plan *plan = adjoints->plan;
    for (int32_t i = end - 1; i >= 0 && plan->status == DP_OK; i--) {
        const dp_task task = plan->tasks[i];
        adjoints->node = task.node;
        if (task.kind == DP_TASK_ELEMENTWISE) {
            dp_differentiate_instruction(adjoints, &task);
        } else if (task.kind == DP_TASK_REDUCE) {
            dp_differentiate_reduction(adjoints, &task);
        } else if (task.kind == DP_TASK_VIEW && dp_task_node(plan, &task)->traits->is_strided) {
            dp_differentiate_view(adjoints, &task);
        } else if (task.kind == DP_TASK_VIEW || task.kind == DP_TASK_MOVE) {
            reverse(adjoints, &task);
        } else if (task.kind == DP_TASK_CALL && task.phase == DP_PHASE_FORWARD &&
                   plan->instances[task.node].runs_backward) {
            differentiate_call(adjoints);
        }
    }
    adjoints->node = -1;
}

/* The loss is the last task before the exit. Its forward writes its inputs' gradients. */
static void differentiate_loss(dp_adjoints *adjoints) {
    dp_plan *plan = adjoints->plan;
    int32_t position = plan->task_count - 2;
    const dp_task loss = plan->tasks[position];
    const dp_task exit = plan->tasks[position + 1];
    plan->task_count = position;
    adjoints->node = loss.node;
    append_writer(adjoints, loss, wanted_inputs(adjoints, &plan->instances[loss.node]));
    differentiate(adjoints, position);
    dp_append(plan, exit);
}

static void take_output_gradients(dp_adjoints *adjoints, const dp_task *outputs) {
    dp_plan *plan = adjoints->plan;
    dp_task enter = {.kind = DP_TASK_ENTER, .node = -1};
    for (int32_t i = 0; i < outputs->operand_count; i++) {
        int32_t output = dp_operands(plan, outputs)[i].tensor;
        if (dp_has_gradient(adjoints, output)) {
            dp_add_operand(plan, &enter, DP_ROLE_OUTPUT, i, DP_WRITES,
                           dp_add_part(plan, output, plan->tensors[output].dtype));
        }
    }
    dp_append(plan, enter);
    for (int32_t i = 0; i < enter.operand_count; i++) {
        const dp_operand entry = dp_operands(plan, &enter)[i];
        dp_contribute(adjoints, dp_operands(plan, outputs)[entry.index].tensor, entry.tensor);
    }
}

static void give_input_gradients(dp_adjoints *adjoints, const dp_task *inputs) {
    dp_plan *plan = adjoints->plan;
    for (int32_t i = 0; i < inputs->operand_count; i++) {
        int32_t input = dp_operands(plan, inputs)[i].tensor;
        if (!plan->tensors[input].needs_gradient) {
            continue;
        }
        int32_t gradient = dp_gradient_of(adjoints, input);
        /* It will be summed over the replicas in place, so it needs fp32 memory of its own. */
        if (plan->tensors[input].placement == DP_REPLICATED) {
            adjoints->of[input] = dp_add_part(plan, input, DP_F32);
            dp_append(plan, dp_copy_task(plan, -1, gradient, adjoints->of[input]));
        }
    }
    /* In a loop of its own, or its operands would move for each task above. */
    dp_task exit = {.kind = DP_TASK_EXIT, .node = -1};
    for (int32_t i = 0; i < inputs->operand_count; i++) {
        const dp_operand input = dp_operands(plan, inputs)[i];
        dp_add_operand(plan, &exit, DP_ROLE_INPUT, input.index, DP_READS,
                       adjoints->of[input.tensor]);
    }
    dp_append(plan, exit);
}

static void add_backward_section(dp_adjoints *adjoints) {
    dp_plan *plan = adjoints->plan;
    int32_t end = plan->task_count - 1;
    const dp_task enter = plan->tasks[0];
    const dp_task exit = plan->tasks[end];
    take_output_gradients(adjoints, &exit);
    differentiate(adjoints, end);
    give_input_gradients(adjoints, &enter);
}

dp_status dp_pass_gradients(dp_plan *plan) {
    if (!plan->request.options.with_backward) {
        return DP_OK;
    }
    dp_adjoints adjoints = {.plan = plan, .node = -1};
    DP_NEW(adjoints.of, plan->tensor_count);
    (plan->request.loss != NULL ? differentiate_loss : add_backward_section)(&adjoints);
    free(adjoints.of);
    return plan->status;
}
