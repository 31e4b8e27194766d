/* The order of a plan's parts: forward, loss, backward with its buckets, the gate, then the changes
 * that the gate allows. */
#include "runtime/backend/kernels/norm.h"
#include "runtime/base/memory.h"
#include "runtime/plan/planner.h"

static void survey_tasks(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    dp_plan *plan = planner->plan;
    bool backward_may_fail = false;
    for (int32_t i = 0; i < planner->flow.task_count; i++) {
        const dp_task *task = &planner->flow.tasks[i];
        if (task->kind == DP_TASK_NODE) {
            plan->commits |= task->node->traits->commit != NULL && request->options.training &&
                             !request->flushes;
            plan->may_fault |= task->node->limit.noun != NULL;
            plan->has_callbacks |= !task->node->built_in;
            backward_may_fail |= task->runs_backward && !task->is_loss && !task->node->built_in;
        }
    }
    bool consumes_gradients = request->options.purpose == DP_PLAN_TRAIN &&
                              request->options.updates && !request->options.needs_norm &&
                              !request->options.keeps_gradients;
    if (consumes_gradients && dp_planner_has_peers(planner)) {
        plan->style = request->shares_memory ? DP_STYLE_SHARED : DP_STYLE_WHOLE;
    } else if (consumes_gradients && request->module->stage_count == 1 &&
               !request->options.accumulates && !backward_may_fail) {
        plan->style = DP_STYLE_EARLY;
    }
    plan->uses_gradient_arena =
        plan->style != DP_STYLE_EARLY &&
        (request->options.with_backward || request->options.purpose == DP_PLAN_UPDATE);
}

static void add_summary(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    size_t offset =
        (size_t)request->module->layouts[request->stage].weight_elements * sizeof(float);
    planner->plan->summary =
        planner->plan->uses_gradient_arena
            ? dp_add_buffer(planner, DP_SPACE_GRADIENTS, offset, sizeof(dp_step_summary))
            : dp_add_array(planner, DP_SUMMARY_FLOATS, DP_F32);
}

/* Sealing and deciding are one launch when nothing comes between them. */
static void emit_gate(dp_planner *planner, bool seals) {
    dp_plan *plan = planner->plan;
    dp_pass *pass = planner->pass;
    dp_step *last = pass->step_count > 0 ? &pass->steps[pass->step_count - 1] : NULL;
    if (!seals && last != NULL && last->kind == DP_STEP_GATE) {
        last->decides = true;
        return;
    }
    dp_touch(planner, seals ? plan->losses : 0);
    dp_touch(planner, seals ? plan->loss_weights : 0);
    dp_emit(planner,
            (dp_step){DP_STEP_GATE, .to = plan->summary, .seals = seals, .decides = !seals});
}

static void emit_norm(dp_planner *planner) {
    dp_plan *plan = planner->plan;
    int32_t parts = dp_add_buffer(planner, DP_SPACE_ACTIVATIONS, 0, DP_NORM_PARTS * sizeof(double));
    dp_emit(planner, (dp_step){DP_STEP_NORM, .to = plan->summary, .scratch = parts});
    if (planner->request->mixed_devices) {
        dp_emit(planner, (dp_step){DP_STEP_AGREE, .to = plan->summary, .count = DP_SUMMARY_FLOATS});
    }
}

static void plan_gate(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    emit_gate(planner, true);
    dp_reduce_last_bucket(planner);
    if (request->options.updates && request->options.needs_norm) {
        emit_norm(planner);
    }
    if (request->module->stage_count > 1) {
        dp_emit(planner, (dp_step){DP_STEP_REDUCE_STAGES, .to = planner->plan->summary,
                                   .count = DP_SUMMARY_FLOATS});
    }
    emit_gate(planner, false);
}

static void plan_commits(dp_planner *planner) {
    dp_plan *plan = planner->plan;
    for (dp_op *op = plan->ops; plan->commits && op < plan->ops + plan->op_count; op++) {
        if (op->node != NULL && op->node->traits->commit != NULL && op->exchange_buffer != 0) {
            dp_touch(planner, op->exchange_buffer);
            dp_emit(planner,
                    (dp_step){DP_STEP_CALL, .op = op, .callback = op->node->traits->commit});
        }
    }
}

static void plan_update(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    const dp_module *module = request->module;
    dp_plan *plan = planner->plan;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (parameter->stage != request->stage || !dp_parameter_trains(parameter)) {
            continue;
        }
        const dp_flow_tensor *tensor = dp_flow_find(&planner->flow, parameter->value);
        int32_t gradient = tensor != NULL ? tensor->gradient : 0;
        gradient = request->options.purpose == DP_PLAN_UPDATE
                       ? dp_parameter_gradient_buffer(planner, i)
                       : gradient;
        if (gradient != 0) {
            dp_touch(planner, gradient);
            plan->updates[plan->update_count++] = (dp_planned_update){i, gradient};
        }
    }
    if (plan->update_count > 0) {
        dp_emit(planner, (dp_step){.kind = DP_STEP_UPDATE});
    }
    /* No replica may go on while another still writes its weights or reads its gradients. */
    if (plan->style == DP_STYLE_SHARED) {
        dp_emit(planner, (dp_step){DP_STEP_REDUCE, .to = plan->summary, .count = 0});
    }
}

/* Backward for the tasks before `end`. */
static void plan_backward(dp_planner *planner, int32_t end) {
    for (int32_t i = end - 1; i >= 0 && planner->status == DP_OK; i--) {
        const dp_task *task = &planner->flow.tasks[i];
        if (task->runs_backward) {
            dp_reduce_full_bucket(planner);
            dp_plan_task_backward(planner, task);
            dp_sweep_gradients(planner, i);
        }
    }
}

static dp_status open_pass(dp_planner *planner, dp_pass_kind kind, int32_t entries, int32_t exits) {
    dp_pass *pass = &planner->plan->passes[kind];
    planner->pass = pass;
    DP_NEW(pass->entries, entries);
    DP_NEW(pass->exits, exits);
    pass->entry_count = entries;
    pass->exit_count = exits;
    return DP_OK;
}

/* Results are read after the pass's last step. */
static void close_pass(dp_planner *planner) {
    for (int32_t i = 0; i < planner->pass->exit_count; i++) {
        dp_touch(planner, planner->pass->exits[i].buffer);
    }
    planner->clock++;
}

static dp_status plan_forward_call(dp_planner *planner) {
    const dp_module *module = planner->request->module;
    DP_TRY(open_pass(planner, DP_PASS_MAIN, module->input_count, module->output_count));
    DP_TRY(dp_plan_forward(planner));
    if (planner->plan->commits) {
        plan_gate(planner);
        plan_commits(planner);
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        const dp_flow_tensor *output = dp_flow_find(&planner->flow, module->outputs[i].value);
        planner->pass->exits[i] = dp_port_of(planner, output, output->buffer, output->dtype);
    }
    close_pass(planner);
    if (planner->request->options.with_backward) {
        DP_TRY(open_pass(planner, DP_PASS_BACKWARD, module->output_count, module->input_count));
        dp_plan_output_gradients(planner);
        plan_backward(planner, planner->flow.task_count);
        dp_plan_input_gradients(planner);
        plan_gate(planner);
        close_pass(planner);
    }
    return DP_OK;
}

static void plan_loss(dp_planner *planner, const dp_task *loss) {
    dp_plan *plan = planner->plan;
    dp_plan_task_backward(planner, loss);
    if (dp_planner_works_on(planner, loss->stage)) {
        const dp_flow_tensor *outputs = dp_task_output(&planner->flow, loss, 0);
        plan->losses = outputs[0].buffer;
        plan->loss_weights = loss->output_count > 1 ? outputs[1].buffer : 0;
        plan->loss_count = outputs[0].count;
    }
}

static dp_status plan_training_step(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    const dp_plan *plan = planner->plan;
    int32_t loss = planner->flow.task_count - 1;
    DP_TRY(open_pass(planner, DP_PASS_MAIN,
                     request->module->input_count + request->loss->loss->target_count, 0));
    DP_TRY(dp_plan_forward(planner));
    plan_loss(planner, &planner->flow.tasks[loss]);
    if (plan->style == DP_STYLE_EARLY) {
        plan_gate(planner);
        plan_backward(planner, loss);
    } else if (request->options.updates || plan->commits) {
        plan_backward(planner, loss);
        plan_gate(planner);
    } else {
        plan_backward(planner, loss);
        emit_gate(planner, true);
    }
    plan_commits(planner);
    if (request->options.updates) {
        plan_update(planner);
    }
    return DP_OK;
}

static dp_status plan_all(dp_planner *planner) {
    const dp_plan_request *request = planner->request;
    dp_plan *plan = planner->plan;
    plan->op_count = request->module->node_count + 1;
    DP_NEW(plan->ops, plan->op_count);
    DP_NEW(plan->updates, request->module->parameter_count);
    DP_TRY(dp_flow_build(request, &planner->flow));
    survey_tasks(planner);
    dp_add_buffer(planner, DP_SPACE_NONE, 0, 0);
    add_summary(planner);
    if (request->options.purpose == DP_PLAN_FORWARD) {
        DP_TRY(plan_forward_call(planner));
    } else if (request->options.purpose == DP_PLAN_TRAIN) {
        DP_TRY(plan_training_step(planner));
    } else {
        DP_TRY(open_pass(planner, DP_PASS_MAIN, 0, 0));
        plan_gate(planner);
        plan_update(planner);
    }
    DP_TRY(planner->status);
    return dp_pack_buffers(plan->buffers, plan->buffer_count, &plan->activation_bytes);
}

dp_status dp_plan_create(const dp_plan_request *request, dp_plan **plan) {
    dp_plan *made = NULL;
    DP_NEW(made, 1);
    made->request = *request;
    dp_planner planner = {.request = &made->request, .plan = made};
    dp_status status = plan_all(&planner);
    dp_flow_release(&planner.flow);
    if (status != DP_OK) {
        dp_plan_destroy(made);
        return status;
    }
    *plan = made;
    return DP_OK;
}

void dp_plan_destroy(dp_plan *plan) {
    if (plan == NULL) {
        return;
    }
    for (int32_t i = 0; i < DP_PASS_KINDS; i++) {
        free(plan->passes[i].steps);
        free(plan->passes[i].entries);
        free(plan->passes[i].exits);
    }
    free(plan->buffers);
    free(plan->ops);
    free(plan->updates);
    free(plan);
}
