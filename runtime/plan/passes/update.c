/* The gate comes after backward or, in the early style, right after the loss. */
#include "runtime/backend/kernels/gate.h"
#include "runtime/plan/passes/passes.h"

typedef struct ending {
    int32_t summary;
    dp_section_kind section;
} ending;

static dp_task own_task(const dp_plan *plan, dp_task_kind kind) {
    return (dp_task){
        .kind = kind, .node = -1, .stage = plan->request.stage, .runs_when_idle = true};
}

/* It follows the last gradient in their arena, so that it can travel with the last bucket. */
static int32_t add_summary(dp_plan *plan) {
    const dp_plan_request *request = &plan->request;
    int32_t summary =
        dp_add_tensor(plan, DP_F32, DP_SHAPE(DP_SUMMARY_FLOATS), DP_PARTIAL_SUM, request->stage);
    if (plan->uses_gradient_arena) {
        plan->tensors[summary].space = DP_SPACE_GRADIENTS;
        plan->tensors[summary].offset = (size_t)dp_gradients_end(request) * sizeof(float);
    }
    return summary;
}

/* An update by itself takes every gradient in the arena. */
static void find_gradients(dp_plan *plan) {
    const dp_module *module = plan->request.module;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        if (dp_parameter_trains(&module->parameters[i])) {
            plan->parameters[i].gradient = dp_add_parameter_tensor(plan, i, DP_SPACE_GRADIENTS);
        }
    }
}

static dp_task reader_of_gradients(dp_plan *plan, dp_task_kind kind) {
    dp_task task = own_task(plan, kind);
    for (int32_t i = 0; i < plan->request.module->parameter_count; i++) {
        dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_READS, plan->parameters[i].gradient);
    }
    return task;
}

static void append_seal(dp_plan *plan, int32_t summary, bool shares) {
    const dp_instance *loss = &plan->instances[plan->request.module->node_count];
    dp_task seal = own_task(plan, DP_TASK_GATE);
    seal.gate = (dp_gate_duties){.seals = true, .shares = shares};
    dp_add_operand(plan, &seal, DP_ROLE_INPUT, 0, DP_READS, loss->outputs[0]);
    dp_add_operand(plan, &seal, DP_ROLE_INPUT, 1, DP_READS, loss->outputs[1]);
    dp_add_operand(plan, &seal, DP_ROLE_OUTPUT, 0, DP_WRITES, summary);
    dp_append(plan, seal);
}

static void append_gate(dp_plan *plan, int32_t summary) {
    append_seal(plan, summary, true);
    if (plan->request.options.updates && plan->request.options.needs_norm) {
        dp_task norm = reader_of_gradients(plan, DP_TASK_NORM);
        dp_add_operand(plan, &norm, DP_ROLE_OUTPUT, 0, DP_MODIFIES, summary);
        dp_append(plan, norm);
    }
    dp_task decide = own_task(plan, DP_TASK_GATE);
    decide.gate.decides = true;
    dp_add_operand(plan, &decide, DP_ROLE_OUTPUT, 0, DP_MODIFIES, summary);
    dp_append(plan, decide);
}

static void append_commit(dp_plan *plan, int32_t node) {
    const dp_instance *instance = &plan->instances[node];
    dp_task task = own_task(plan, DP_TASK_CALL);
    task.node = node;
    task.phase = DP_PHASE_COMMIT;
    for (int32_t i = 0; i < instance->node->input_count; i++) {
        int32_t parameter = plan->tensors[instance->inputs[i]].parameter;
        if (parameter >= 0 &&
            plan->request.module->parameters[parameter].kind != DP_PARAMETER_WEIGHT) {
            dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_MODIFIES, instance->inputs[i]);
        }
    }
    dp_add_operand(plan, &task, DP_ROLE_EXCHANGE, 0, DP_READS, instance->exchange);
    dp_append(plan, task);
}

static void end_main_section(dp_plan *plan, int32_t summary) {
    const dp_plan_options *options = &plan->request.options;
    if (plan->style != DP_STYLE_EARLY && (options->updates || plan->commits)) {
        append_gate(plan, summary);
    } else if (plan->style != DP_STYLE_EARLY && options->purpose == DP_PLAN_TRAIN) {
        append_seal(plan, summary, false);
    }
    for (int32_t i = 0; plan->commits && i < plan->request.module->node_count; i++) {
        if (plan->instances[i].exchange != 0 && plan->instances[i].node->traits->commit != NULL) {
            append_commit(plan, i);
        }
    }
    if (options->updates) {
        dp_append(plan, reader_of_gradients(plan, DP_TASK_UPDATE));
    }
    if (options->updates && plan->request.averages) {
        dp_append(plan, own_task(plan, DP_TASK_AVERAGE));
    }
}

static void add_ending(dp_plan *plan, dp_task task, void *context) {
    ending *state = context;
    if (task.kind == DP_TASK_EXIT) {
        (state->section == DP_SECTION_MAIN ? end_main_section : append_gate)(plan, state->summary);
        state->section = DP_SECTION_BACKWARD;
    }
    dp_append(plan, task);
    if (dp_task_is_loss(plan, &task) && plan->style == DP_STYLE_EARLY) {
        append_gate(plan, state->summary);
    }
}

dp_status dp_pass_update(dp_plan *plan) {
    if (plan->request.options.purpose == DP_PLAN_UPDATE) {
        find_gradients(plan);
    }
    ending state = {add_summary(plan), DP_SECTION_MAIN};
    return dp_rewrite(plan, add_ending, &state);
}
