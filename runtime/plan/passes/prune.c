#include "runtime/plan/passes/passes.h"

static bool runs_here(const dp_plan_request *request, const dp_task *task) {
    if (task->kind == DP_TASK_ENTER || task->kind == DP_TASK_EXIT) {
        return true;
    }
    const dp_communication *move = &task->communication;
    bool on_stage = task->kind == DP_TASK_MOVE
                        ? move->root == request->stage || move->receiver == request->stage
                        : task->stage == request->stage;
    return task->kind != DP_TASK_VIEW && on_stage && (task->runs_when_idle || !dp_is_idle(request));
}

/* Even an idle replica gives a shared input's gradient, which a process with no rows needs. */
static bool lies_here(const dp_plan_request *request, const dp_task *task,
                      const dp_ir_tensor *tensor) {
    bool needs_rows = task->kind == DP_TASK_ENTER || tensor->placement == DP_SPLIT_BY_ROWS;
    return tensor->stage == request->stage && !(needs_rows && dp_is_idle(request));
}

static void keep_own(dp_plan *plan, dp_task task, void *context) {
    int32_t *meetings = context;
    /* Not only for collectives: an adoption may bring one of its own. */
    task.communication.meetings = *meetings;
    *meetings += dp_task_communicates(&task) && task.communication.channel == DP_CHANNEL_STAGES;
    if (!runs_here(&plan->request, &task)) {
        return;
    }
    for (int32_t i = 0; i < task.operand_count; i++) {
        dp_operand *operand = &dp_operands(plan, &task)[i];
        if (!lies_here(&plan->request, &task, &plan->tensors[operand->tensor])) {
            operand->tensor = 0;
        }
    }
    dp_compact_operands(plan, &task);
    if (task.kind != DP_TASK_UPDATE || task.operand_count > 0) {
        dp_append(plan, task);
    }
}

dp_status dp_pass_prune(dp_plan *plan) {
    int32_t meetings = 0;
    return dp_rewrite(plan, keep_own, &meetings);
}
