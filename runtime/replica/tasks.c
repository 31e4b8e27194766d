#include "runtime/replica/tasks.h"

#include "runtime/backend/kernels/integer_copy.h"
#include "runtime/plan/loop.h"
#include "runtime/plan/operation.h"
#include "runtime/replica/average.h"
#include "runtime/replica/update_tasks.h"

static dp_status queue_call(dp_replica *replica, const dp_program *program, const dp_task *task,
                            void *output) {
    const dp_plan *plan = program->plan;
    dp_op op;
    dp_task_op(plan, task, &op);
    op.progress = replica->progress;
    op.fused.dropout.control = &replica->progress->control;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        if (operand->access == DP_UPDATES) {
            dp_operand_slot(&op, operand)->update =
                dp_update_target_of(replica, plan->tensors[operand->tensor].parameter);
        } else {
            *dp_operand_pointer(&op, operand) =
                dp_program_address(replica, program, operand->tensor);
        }
    }
    if (!op.node->built_in) {
        dp_fill_unused_pointers(plan, &op);
    }
    op.outputs[0].data = output != NULL ? output : op.outputs[0].data;
    return dp_op_call(&op, dp_task_callback(plan, task));
}

static dp_status queue_elementwise(dp_replica *replica, const dp_program *program,
                                   const dp_task *task, void *output) {
    const dp_plan *plan = program->plan;
    dp_elementwise_args args;
    dp_task_loop(plan, task, &args);
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        dp_loop_array(&args, operand)->data = dp_program_address(replica, program, operand->tensor);
    }
    for (int32_t k = 0; k < args.formula.instruction_count; k++) {
        args.formula.instructions[k].dropout.control = &replica->progress->control;
    }
    args.outputs[0].data = output != NULL ? output : args.outputs[0].data;
    return dp_task_copies_integers(plan, task) ? DP_KERNEL(integer_copy, &replica->queue, &args)
                                               : DP_KERNEL(elementwise, &replica->queue, &args);
}

static dp_status queue_reduction(dp_replica *replica, const dp_program *program,
                                 const dp_task *task) {
    const dp_plan *plan = program->plan;
    dp_reduction_args args;
    dp_task_reduction(plan, task, &args);
    args.x = dp_program_address(replica, program, dp_task_input(plan, task, 0));
    args.y = dp_program_address(replica, program, dp_task_output(plan, task, 0));
    args.scratch =
        dp_program_address(replica, program, dp_operand_tensor(plan, task, DP_ROLE_SCRATCH, 0));
    return DP_KERNEL(reduction, &replica->queue, &args);
}

static dp_status queue_sum(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_plan *plan = program->plan;
    int32_t matrix = dp_task_input(plan, task, 0);
    const dp_operand *sums = dp_find_operand(plan, task, DP_ROLE_OUTPUT, 0);
    int64_t columns = dp_ir_elements(&plan->tensors[sums->tensor]);
    const dp_sum_rows_args args = {
        .type = plan->tensors[matrix].dtype,
        .matrix = dp_program_address(replica, program, matrix),
        .rows = dp_ir_elements(&plan->tensors[matrix]) / columns,
        .columns = columns,
        .sums = dp_program_address(replica, program, sums->tensor),
        .accumulate = sums->access == DP_MODIFIES,
        .scratch = dp_program_address(replica, program,
                                      dp_operand_tensor(plan, task, DP_ROLE_SCRATCH, 0))};
    return DP_KERNEL(sum_rows, &replica->queue, &args);
}

dp_status dp_queue_task_into(dp_replica *replica, const dp_program *program, const dp_task *task,
                             void *output) {
    switch (task->kind) {
    case DP_TASK_CALL:
        return queue_call(replica, program, task, output);
    case DP_TASK_ELEMENTWISE:
        return queue_elementwise(replica, program, task, output);
    case DP_TASK_SUM_ROWS:
        return queue_sum(replica, program, task);
    case DP_TASK_REDUCE:
        return queue_reduction(replica, program, task);
    case DP_TASK_GATE:
        return dp_queue_gate(replica, program, task);
    case DP_TASK_NORM:
        return dp_queue_norm(replica, program, task);
    case DP_TASK_UPDATE:
        return dp_queue_update(replica, program, task);
    case DP_TASK_ADOPT:
        return dp_queue_adopt(replica, program, task);
    case DP_TASK_AVERAGE:
        return dp_queue_average(replica);
    case DP_TASK_ENTER:
    case DP_TASK_EXIT:
    case DP_TASK_VIEW:
    case DP_TASK_AWAIT:
    case DP_TASK_MOVE:
    case DP_TASK_COLLECTIVE:
        break;
    }
    return DP_FAIL(DP_ERROR_STATE, "a task of kind %d has no kernel", (int)task->kind);
}

dp_status dp_queue_task(dp_replica *replica, const dp_program *program, const dp_task *task) {
    return dp_queue_task_into(replica, program, task, NULL);
}

dp_status dp_queue_segment(dp_replica *replica, const dp_program *program, const dp_task *tasks,
                           const dp_segment *segment) {
    dp_status status = DP_OK;
    for (int32_t i = segment->first_task; i < segment->end_task && status == DP_OK; i++) {
        status = dp_queue_task(replica, program, &tasks[i]);
        replica->queue.no_early_start = false;
    }
    return status;
}
