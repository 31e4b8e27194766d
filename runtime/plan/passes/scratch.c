#include "runtime/backend/kernels/norm.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/plan/loop.h"
#include "runtime/plan/operation.h"
#include "runtime/plan/passes/passes.h"

static size_t call_scratch(const dp_plan *plan, const dp_task *task) {
    const dp_traits *traits = dp_task_node(plan, task)->traits;
    if (traits->scratch_bytes == NULL) {
        return task->phase != DP_PHASE_COMMIT ? plan->instances[task->node].scratch_bytes : 0;
    }
    dp_op op;
    dp_task_op(plan, task, &op);
    return traits->scratch_bytes(&op);
}

static size_t scratch_bytes(const dp_plan *plan, const dp_task *task) {
    if (task->kind == DP_TASK_CALL) {
        return call_scratch(plan, task);
    }
    if (task->kind == DP_TASK_SUM_ROWS) {
        int64_t columns = dp_ir_elements(&plan->tensors[dp_task_output(plan, task, 0)]);
        int64_t count = dp_ir_elements(&plan->tensors[dp_task_input(plan, task, 0)]);
        return dp_sum_rows_scratch(count / columns, columns);
    }
    if (task->kind == DP_TASK_REDUCE) {
        dp_reduction_args args;
        dp_task_reduction(plan, task, &args);
        return dp_reduction_scratch(&args);
    }
    return task->kind == DP_TASK_NORM ? DP_NORM_PARTS * sizeof(double) : 0;
}

static size_t spare_bytes(const dp_plan *plan, const dp_task *task) {
    if (task->kind != DP_TASK_CALL || dp_task_node(plan, task)->built_in) {
        return 0;
    }
    dp_op op;
    dp_task_op(plan, task, &op);
    return dp_fill_unused_pointers(plan, &op);
}

dp_status dp_pass_scratch(dp_plan *plan) {
    for (dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        dp_add_operand(plan, task, DP_ROLE_SCRATCH, 0, DP_WRITES,
                       dp_add_workspace(plan, scratch_bytes(plan, task)));
        dp_add_operand(plan, task, DP_ROLE_SPARE, 0, DP_WRITES,
                       dp_add_workspace(plan, spare_bytes(plan, task)));
    }
    return plan->status;
}
