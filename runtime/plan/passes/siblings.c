#include "runtime/plan/passes/passes.h"

enum { X, WEIGHT };

static bool is_projection(const dp_plan *plan, const dp_task *task) {
    return task->phase == DP_PHASE_FORWARD && dp_task_is_linear(plan, task);
}

static dp_shape weight_shape(const dp_plan *plan, const dp_task *task) {
    return plan->tensors[dp_task_input(plan, task, WEIGHT)].shape;
}

dp_status dp_pass_siblings(dp_plan *plan) {
    for (int32_t i = 1; i < plan->task_count; i++) {
        dp_task *task = &plan->tasks[i];
        const dp_task *before = task - 1;
        task->follows_sibling =
            is_projection(plan, task) && is_projection(plan, before) &&
            dp_task_input(plan, task, X) == dp_task_input(plan, before, X) &&
            dp_shapes_equal(weight_shape(plan, task), weight_shape(plan, before));
    }
    return DP_OK;
}
