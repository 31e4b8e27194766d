#include "runtime/plan/operation.h"
#include "runtime/plan/passes/passes.h"

static bool carries_gradient(const dp_task *task, const dp_operand *operand, dp_role role) {
    return operand->role == role && !(role == DP_ROLE_INPUT && task->constant_inputs != 0 &&
                                      dp_has_bit(task->constant_inputs, operand->index));
}

static bool any_has(const dp_plan *plan, const dp_task *task, dp_role role, bool gradient) {
    bool any = false;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        const dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
        any |= carries_gradient(task, operand, role) &&
               (gradient ? tensor->has_gradient : tensor->needs_gradient);
    }
    return any;
}

static void spread_need(dp_plan *plan, const dp_task *task) {
    bool passes =
        task->kind != DP_TASK_CALL || dp_task_node(plan, task)->operation.backward != NULL;
    if (!passes || !any_has(plan, task, DP_ROLE_INPUT, false)) {
        return;
    }
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
        tensor->needs_gradient |=
            operand->role == DP_ROLE_OUTPUT && dp_dtype_is_float(tensor->dtype);
    }
}

static void spread_gradient(dp_plan *plan, const dp_task *task) {
    if (task->kind != DP_TASK_EXIT && !dp_task_is_loss(plan, task) &&
        !any_has(plan, task, DP_ROLE_OUTPUT, true)) {
        return;
    }
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
        tensor->has_gradient |=
            carries_gradient(task, operand, DP_ROLE_INPUT) && tensor->needs_gradient;
    }
    if (task->kind == DP_TASK_CALL) {
        plan->instances[task->node].runs_backward = true;
    }
}

static void trace_gradients(dp_plan *plan) {
    const dp_module *module = plan->request.module;
    for (dp_ir_tensor *tensor = plan->tensors; tensor < plan->tensors + plan->tensor_count;
         tensor++) {
        tensor->needs_gradient |=
            tensor->parameter >= 0 && dp_parameter_trains(&module->parameters[tensor->parameter]);
    }
    for (int32_t i = 0; i < plan->task_count; i++) {
        spread_need(plan, &plan->tasks[i]);
    }
    for (int32_t i = plan->task_count - 1; i >= 0; i--) {
        spread_gradient(plan, &plan->tasks[i]);
    }
}

/* An early update cannot be undone, so no callback may fail after the gate. */
static void choose_style(dp_plan *plan) {
    const dp_plan_request *request = &plan->request;
    const dp_plan_options *options = &request->options;
    bool backward_may_fail = false;
    for (int32_t i = 0; i < request->module->node_count; i++) {
        backward_may_fail |= plan->instances[i].runs_backward && !plan->instances[i].node->built_in;
    }
    bool consumes_gradients = options->purpose == DP_PLAN_TRAIN && options->updates &&
                              !options->needs_norm && !options->keeps_gradients &&
                              !request->keeps_masters;
    if (consumes_gradients && dp_has_peers(request)) {
        /* A failure at the barrier that ends a shared update would leave the average behind. */
        bool shares = request->shares_memory && !request->averages && !request->bf16_gradients &&
                      !dp_is_sharded(&request->sharding);
        plan->style = shares ? DP_STYLE_SHARED : DP_STYLE_WHOLE;
    } else if (consumes_gradients && request->module->stage_count == 1 && !options->accumulates &&
               !backward_may_fail) {
        plan->style = DP_STYLE_EARLY;
    }
    plan->uses_gradient_arena = plan->style != DP_STYLE_EARLY &&
                                (options->with_backward || options->purpose == DP_PLAN_UPDATE);
}

static int32_t add_exchange(dp_plan *plan, int64_t floats) {
    return floats > 0
               ? dp_add_tensor(plan, DP_F32, DP_SHAPE(floats), DP_PARTIAL_SUM, plan->request.stage)
               : 0;
}

/* Deferred exchanges lie side by side, so that one collective sums them all. */
static int32_t add_deferred_exchange(dp_plan *plan, int64_t floats) {
    int32_t part = add_exchange(plan, floats);
    int64_t start = 0;
    if (plan->deferred == 0) {
        plan->deferred = add_exchange(plan, floats);
    } else {
        start = (int64_t)(dp_align(dp_ir_bytes(&plan->tensors[plan->deferred])) / sizeof(float));
    }
    if (plan->status == DP_OK) {
        plan->tensors[plan->deferred].shape.dims[0] = start + floats;
        dp_make_view(plan, part, plan->deferred);
        plan->tensors[part].first_element = start;
    }
    return part;
}

static dp_status ask_operation(dp_plan *plan, int32_t node, dp_exchange_style *style) {
    dp_instance *instance = &plan->instances[node];
    dp_op op;
    dp_instance_op(plan, node, &op);
    DP_TRY(dp_op_call(&op, instance->node->operation.prepare));
    DP_REQUIRE(op.exchange_floats == 0 || plan->request.part != DP_MICRO_BATCH,
               "\"%s\" needs the whole batch at once, so `micro_batches` would change its results; "
               "LayerNorm, GroupNorm and a frozen BatchNorm do not",
               instance->node->name);
    instance->scratch_bytes = op.scratch_bytes;
    instance->saved = dp_add_workspace(plan, op.saved_bytes);
    *style = op.exchange_style;
    instance->exchange = *style == DP_EXCHANGE_DEFERRED
                             ? add_deferred_exchange(plan, op.exchange_floats)
                             : add_exchange(plan, op.exchange_floats);
    instance->gradient_exchange = add_exchange(plan, op.gradient_exchange_floats);
    return plan->status;
}

/* An idle replica still joins the exchanges, if any replica has rows. */
static bool takes_part(const dp_plan_request *request, const dp_node *node) {
    bool exchanges = node->traits->summarize_forward != NULL && request->shard.total_rows > 0;
    return node->stage == request->stage && (!dp_is_idle(request) || exchanges);
}

static void append_summary(dp_plan *plan, const dp_task *call, dp_phase phase) {
    const dp_instance *instance = &plan->instances[call->node];
    const bool first = phase == DP_PHASE_SUMMARIZE_FORWARD;
    dp_task task = {.kind = DP_TASK_CALL, .node = call->node, .stage = call->stage, .phase = phase};
    for (int32_t i = 0; first && i < instance->node->input_count; i++) {
        dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_READS, instance->inputs[i]);
    }
    dp_add_operand(plan, &task, DP_ROLE_EXCHANGE, 0, first ? DP_WRITES : DP_MODIFIES,
                   instance->exchange);
    dp_add_operand(plan, &task, DP_ROLE_SAVED, 0, first ? DP_WRITES : DP_READS, instance->saved);
    dp_append(plan, task);
}

static void prepare_call(dp_plan *plan, dp_task task, void *context) {
    (void)context;
    if (task.kind != DP_TASK_CALL) {
        dp_append(plan, task);
        return;
    }
    dp_instance *instance = &plan->instances[task.node];
    const dp_node *node = instance->node;
    for (int32_t i = 0; i < node->input_count; i++) {
        instance->inputs[i] = dp_task_input(plan, &task, i);
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        instance->outputs[i] = dp_task_output(plan, &task, i);
    }
    dp_exchange_style style = DP_EXCHANGE_ONCE;
    if (node->operation.prepare != NULL && takes_part(&plan->request, node)) {
        plan->status = ask_operation(plan, task.node, &style);
    }
    if (instance->exchange != 0) {
        append_summary(plan, &task, DP_PHASE_SUMMARIZE_FORWARD);
    }
    if (style == DP_EXCHANGE_TWICE) {
        append_summary(plan, &task, DP_PHASE_REFINE_FORWARD);
    }
    if (style != DP_EXCHANGE_DEFERRED) {
        dp_add_operand(plan, &task, DP_ROLE_EXCHANGE, 0, DP_READS, instance->exchange);
    }
    dp_add_operand(plan, &task, DP_ROLE_SAVED, 0, instance->exchange != 0 ? DP_MODIFIES : DP_WRITES,
                   instance->saved);
    dp_append(plan, task);
}

dp_status dp_pass_prepare(dp_plan *plan) {
    if (plan->request.options.with_backward) {
        trace_gradients(plan);
    }
    choose_style(plan);
    return dp_rewrite(plan, prepare_call, NULL);
}
