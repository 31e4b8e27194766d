/* A micro-batch passes through the stages in turns: each stage computes what it can, and then all
 * the moves that have become possible are made together. Different micro-batches can then be in
 * different turns at once, with no move to interrupt a stage's work. */
#include "runtime/plan/passes/passes.h"

#include "runtime/backend/kernels/gate.h"

/* A task's turn is the first that its stage's order and its operands' moves allow. */
static int32_t assign_turns(dp_plan *plan, int32_t *arrivals) {
    int32_t reached[DP_MAX_STAGES] = {0};
    int32_t last = 0;
    for (dp_task *task = plan->tasks + 1; task < plan->tasks + plan->task_count - 1; task++) {
        bool moves = task->kind == DP_TASK_MOVE;
        int32_t *turn =
            &reached[moves ? plan->tensors[dp_task_input(plan, task, 0)].stage : task->stage];
        for (int32_t i = 0; i < task->operand_count; i++) {
            int32_t base = plan->tensors[dp_operands(plan, task)[i].tensor].base;
            *turn = (int32_t)dp_max(*turn, arrivals[base]);
        }
        task->turn = *turn;
        if (moves) {
            arrivals[dp_task_output(plan, task, 0)] = *turn + 1;
        }
        last = (int32_t)dp_max(last, *turn + moves);
    }
    return last + 1;
}

static int32_t place_of(const dp_task *task) {
    return 2 * task->turn + (task->kind == DP_TASK_MOVE);
}

/* A counting sort, which keeps the order within a place. The entry and the exit stay. */
static dp_status sort_tasks(dp_plan *plan, const dp_task *unsorted) {
    int32_t *starts = NULL;
    DP_NEW(starts, 2 * plan->turn_count + 1);
    starts[0] = 1;
    for (int32_t i = 1; i < plan->task_count - 1; i++) {
        starts[place_of(&unsorted[i]) + 1]++;
    }
    for (int32_t place = 1; place < 2 * plan->turn_count; place++) {
        starts[place] += starts[place - 1];
    }
    for (int32_t i = 1; i < plan->task_count - 1; i++) {
        plan->tasks[starts[place_of(&unsorted[i])]++] = unsorted[i];
    }
    free(starts);
    return DP_OK;
}

dp_status dp_pass_turns(dp_plan *plan) {
    if (plan->request.part != DP_MICRO_BATCH) {
        return DP_OK;
    }
    int32_t *arrivals = NULL;
    DP_NEW(arrivals, plan->tensor_count);
    plan->turn_count = assign_turns(plan, arrivals);
    free(arrivals);
    void *unsorted = NULL;
    DP_TRY(dp_copy_bytes(plan->tasks, (size_t)plan->task_count * sizeof(dp_task), &unsorted));
    dp_status status = sort_tasks(plan, unsorted);
    free(unsorted);
    return status;
}
