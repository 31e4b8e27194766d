/* An element-wise task or a reduction, as its kernel sees it. */
#ifndef DP_PLAN_LOOP_H
#define DP_PLAN_LOOP_H

#include "runtime/plan/ir.h"

/* All but the pointers. The loop follows the first output through memory, in as few dimensions as
 * the operands allow. */
void dp_task_loop(const dp_plan *plan, const dp_task *task, dp_elementwise_args *args);

/* Likewise all but the pointers. */
void dp_task_reduction(const dp_plan *plan, const dp_task *task, dp_reduction_args *args);

static inline dp_strided_array *dp_loop_array(dp_elementwise_args *args,
                                              const dp_operand *operand) {
    return operand->role == DP_ROLE_INPUT ? &args->inputs[operand->index]
                                          : &args->outputs[operand->index];
}

#endif
