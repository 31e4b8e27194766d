/* Gradients lie in the order that backward finishes them, so a bucket is a range of their arena. It
 * is reduced while backward goes on. The step summary travels with the last, unless that is
 * rounded. */
#include "runtime/plan/passes/collectives.h"

#include "runtime/backend/kernels/gate.h"
#include "runtime/plan/metrics.h"

/* A smaller one takes about as long, whatever its size. */
enum { SMALLEST_BUCKET_BYTES = 1 << 20 };

typedef struct sharing {
    int32_t position;      /* in the old list */
    int32_t previous_node; /* of the task before */
    int32_t *last_writers; /* the position that finishes each parameter's gradient, or 0 */
    dp_task exit;          /* the plan's last task */
    bool in_backward;
    bool has_deferred; /* exchanges that are yet to be summed */

    /* The finished gradients that wait to be reduced, as a range of the arena in elements. */
    int32_t swept; /* into the module's arena_order */
    int64_t begin;
    int64_t end;
} sharing;

void dp_append_collective(dp_plan *plan, dp_communication communication, int32_t tensor) {
    communication.bytes =
        communication.kind != DP_BARRIER ? dp_ir_bytes(&plan->tensors[tensor]) : 0;
    communication.in_bf16 = communication.is_bucket && plan->request.bf16_gradients;
    if (communication.in_bf16) {
        communication.bytes /= 2;
        plan->bf16_bucket_bytes =
            (size_t)dp_max((int64_t)plan->bf16_bucket_bytes, (int64_t)communication.bytes);
    }
    dp_task task = {.kind = DP_TASK_COLLECTIVE,
                    .node = -1,
                    .stage = plan->request.stage,
                    .runs_when_idle = true,
                    .communication = communication};
    dp_add_operand(plan, &task, DP_ROLE_OUTPUT, 0, DP_MODIFIES, tensor);
    dp_append(plan, task);
}

static void sum_over_peers(dp_plan *plan, int32_t tensor) {
    if (dp_has_peers(&plan->request)) {
        dp_append_collective(plan, (dp_communication){.kind = DP_ALL_REDUCE}, tensor);
    }
}

void dp_append_clear(dp_plan *plan, int32_t tensor) {
    dp_task clear = dp_clear_task(plan, -1, tensor);
    clear.runs_when_idle = true;
    dp_append(plan, clear);
}

int32_t dp_add_gradient_range(dp_plan *plan, int64_t begin, int64_t end) {
    int32_t range =
        dp_add_tensor(plan, DP_F32, DP_SHAPE(end - begin), DP_PARTIAL_SUM, plan->request.stage);
    plan->tensors[range].space = DP_SPACE_GRADIENTS;
    plan->tensors[range].offset = (size_t)begin * sizeof(float);
    return range;
}

static bool reduces_gradients(const dp_plan *plan) {
    const dp_plan_options *options = &plan->request.options;
    return dp_has_peers(&plan->request) && plan->style == DP_STYLE_WHOLE &&
           !dp_scatters_gradients(&plan->request) &&
           (options->updates || options->purpose == DP_PLAN_FORWARD);
}

static void close_bucket(dp_plan *plan, sharing *state, bool with_summary) {
    int64_t begin = state->begin;
    state->begin = state->end;
    if (begin == state->end || dp_scatters_gradients(&plan->request)) {
        return;
    }
    if (dp_is_idle(&plan->request) && !plan->request.options.accumulates) {
        dp_append_clear(plan, dp_add_gradient_range(plan, begin, state->end));
    }
    if (reduces_gradients(plan)) {
        const dp_communication bucket = {
            .kind = DP_ALL_REDUCE, .overlapped = !with_summary, .is_bucket = true};
        int64_t end = state->end + (with_summary ? DP_SUMMARY_FLOATS : 0);
        dp_append_collective(plan, bucket, dp_add_gradient_range(plan, begin, end));
    }
}

/* Gathers the gradients that the tasks so far have finished. */
static void sweep(dp_plan *plan, sharing *state) {
    const dp_module *module = plan->request.module;
    for (; state->swept < module->parameter_count; state->swept++) {
        int32_t index = module->arena_order[state->swept];
        const dp_graph_parameter *parameter = &module->parameters[index];
        if (parameter->stage != plan->request.stage || state->last_writers[index] == 0) {
            continue;
        }
        if (state->last_writers[index] > state->position) {
            return;
        }
        /* A parameter with no gradient lies between, and a bucket cannot span it. */
        int64_t offset = dp_gradient_offset(&plan->request, index);
        if (offset != state->end) {
            close_bucket(plan, state, false);
            state->begin = offset;
        }
        state->end = offset + dp_slice_elements(parameter);
    }
}

static void share_summary(dp_plan *plan, sharing *state, int32_t summary) {
    const dp_plan_request *request = &plan->request;
    bool travels = reduces_gradients(plan) && !request->bf16_gradients &&
                   state->begin < state->end && state->end == dp_gradients_end(request);
    close_bucket(plan, state, travels);
    if (!travels) {
        sum_over_peers(plan, summary);
    }
}

/* Each replica holds a part of a shared input's gradient. */
static void sum_input_gradients(dp_plan *plan, const dp_task *exit) {
    for (int32_t i = 0; i < exit->operand_count; i++) {
        int32_t gradient = dp_operands(plan, exit)[i].tensor;
        const dp_ir_tensor *tensor = &plan->tensors[gradient];
        if (tensor->placement == DP_PARTIAL_SUM && tensor->stage == plan->request.stage) {
            if (dp_is_idle(&plan->request)) {
                dp_append_clear(plan, gradient);
            }
            sum_over_peers(plan, gradient);
        }
    }
}

/* In forward's first round a replica may fill only its own part, so that the sum gathers them. */
static void append_exchange(dp_plan *plan, sharing *state, dp_task task, dp_role role) {
    if (!dp_has_peers(&plan->request)) {
        dp_append(plan, task);
        return;
    }
    int32_t exchange = plan->tensors[dp_operand_tensor(plan, &task, role, 0)].base;
    bool deferred = exchange == plan->deferred;
    bool in_part = task.phase == DP_PHASE_SUMMARIZE_FORWARD;
    if (deferred ? !state->has_deferred : in_part || dp_is_idle(&plan->request)) {
        dp_append_clear(plan, exchange);
    }
    state->has_deferred |= deferred;
    if (in_part || dp_is_idle(&plan->request)) {
        dp_find_operand(plan, &task, role, 0)->access = DP_MODIFIES;
    }
    dp_append(plan, task);
    if (!deferred) {
        /* A large one needs the whole link, as a bucket does. */
        bool urgent = dp_ir_bytes(&plan->tensors[exchange]) < SMALLEST_BUCKET_BYTES;
        dp_append_collective(plan, (dp_communication){.kind = DP_ALL_REDUCE, .urgent = urgent},
                             exchange);
    }
}

static void append_gate(dp_plan *plan, sharing *state, dp_task task) {
    int32_t summary = dp_task_output(plan, &task, 0);
    if (task.gate.seals && state->in_backward) {
        sum_input_gradients(plan, &state->exit);
    }
    if (task.gate.shares && state->has_deferred) {
        state->has_deferred = false;
        dp_append_collective(plan, (dp_communication){.kind = DP_ALL_REDUCE, .overlapped = true},
                             plan->deferred);
    }
    if (task.gate.decides && plan->request.module->stage_count > 1) {
        dp_append_collective(
            plan, (dp_communication){.kind = DP_ALL_REDUCE, .channel = DP_CHANNEL_STAGES}, summary);
    }
    dp_append(plan, task);
    if (task.gate.shares) {
        share_summary(plan, state, summary);
    }
}

static void sum_metrics(dp_plan *plan) {
    const dp_plan_request *request = &plan->request;
    if (request->stage != request->loss->node.stage || dp_is_flush(request) ||
        request->part == DP_MICRO_BATCH) {
        return;
    }
    int32_t sums = dp_add_metric_sums(plan);
    if (dp_is_idle(request) && !request->follows) {
        dp_append_clear(plan, sums);
    }
    sum_over_peers(plan, sums);
}

static void append_with_collectives(dp_plan *plan, sharing *state, dp_task task) {
    bool is_call = task.kind == DP_TASK_CALL;
    if (is_call &&
        (task.phase == DP_PHASE_SUMMARIZE_FORWARD || task.phase == DP_PHASE_REFINE_FORWARD)) {
        append_exchange(plan, state, task, DP_ROLE_EXCHANGE);
    } else if (is_call && task.phase == DP_PHASE_SUMMARIZE_BACKWARD) {
        append_exchange(plan, state, task, DP_ROLE_GRADIENT_EXCHANGE);
    } else if (task.kind == DP_TASK_GATE) {
        append_gate(plan, state, task);
    } else if (task.kind == DP_TASK_MOVE) {
        const dp_ir_tensor *source = &plan->tensors[dp_task_input(plan, &task, 0)];
        task.communication = (dp_communication){DP_SEND, DP_CHANNEL_STAGES, source->stage,
                                                plan->tensors[dp_task_output(plan, &task, 0)].stage,
                                                .bytes = dp_ir_bytes(source)};
        dp_append(plan, task);
    } else {
        dp_append(plan, task);
    }
    if (task.kind == DP_TASK_NORM && plan->request.mixed_devices) {
        dp_append_collective(plan, (dp_communication){.kind = DP_BROADCAST},
                             dp_task_output(plan, &task, 0));
    }
    /* No replica may go on while another still writes its weights or reads its gradients. */
    if (task.kind == DP_TASK_UPDATE && plan->style == DP_STYLE_SHARED) {
        dp_append_collective(plan, (dp_communication){.kind = DP_BARRIER},
                             dp_add_gradient_range(plan, 0, 0));
    }
}

/* Nothing hides the last bucket, so towards the end one leaves once it outweighs what is to come.
 */
static bool bucket_is_full(const dp_plan *plan, const sharing *state) {
    const int64_t size = sizeof(float);
    int64_t waiting = (state->end - state->begin) * size;
    int64_t to_come = (dp_gradients_end(&plan->request) - state->end) * size;
    return waiting >= plan->request.bucket_bytes ||
           (to_come > 0 && waiting >= dp_max(to_come, SMALLEST_BUCKET_BYTES));
}

/* A section's last collective is confirmed, and so must come after all the others. */
static void join_streams(dp_plan *plan) {
    for (int32_t i = plan->task_count - 1; i >= 0 && plan->tasks[i].kind != DP_TASK_ENTER; i--) {
        dp_task *task = &plan->tasks[i];
        if (task->kind == DP_TASK_COLLECTIVE && task->communication.channel == DP_CHANNEL_PEERS) {
            task->communication.urgent = false;
            return;
        }
    }
}

static void share(dp_plan *plan, dp_task task, void *context) {
    sharing *state = context;
    if (task.node >= 0 && task.node != state->previous_node && bucket_is_full(plan, state)) {
        close_bucket(plan, state, false);
    }
    state->in_backward |= task.kind == DP_TASK_ENTER && state->position > 0;
    /* Behind a gather, it would have the step wait for that. */
    dp_task_kind after_metrics = dp_overlaps_gather(&plan->request) ? DP_TASK_UPDATE : DP_TASK_EXIT;
    if (task.kind == after_metrics && plan->metric_count > 0) {
        sum_metrics(plan);
    }
    if (task.kind == DP_TASK_EXIT) {
        join_streams(plan);
    }
    append_with_collectives(plan, state, task);
    sweep(plan, state);
    state->previous_node = task.node;
    state->position++;
}

dp_status dp_find_last_writers(const dp_plan *plan, int32_t **positions) {
    DP_NEW(*positions, plan->request.module->parameter_count);
    for (int32_t position = 0; position < plan->task_count; position++) {
        const dp_task *task = &plan->tasks[position];
        for (int32_t i = 0; i < task->operand_count; i++) {
            const dp_operand *operand = &dp_operands(plan, task)[i];
            const dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
            if ((operand->access & DP_WRITES) != 0 && tensor->space == DP_SPACE_GRADIENTS &&
                tensor->parameter >= 0) {
                (*positions)[tensor->parameter] = position;
            }
        }
    }
    return DP_OK;
}

dp_status dp_pass_collectives(dp_plan *plan) {
    sharing state = {.exit = plan->tasks[plan->task_count - 1]};
    DP_TRY(dp_find_last_writers(plan, &state.last_writers));
    dp_status status = dp_rewrite(plan, share, &state);
    free(state.last_writers);
    return status;
}
