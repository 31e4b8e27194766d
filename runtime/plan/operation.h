/* A call as its operation sees it. */
#ifndef DP_PLAN_OPERATION_H
#define DP_PLAN_OPERATION_H

#include "runtime/plan/ir.h"

/* The op of a node, with no pointers to data. */
void dp_instance_op(const dp_plan *plan, int32_t node, dp_op *op);

/* The op of a call. Each operand's pointer is a placeholder that is not NULL, so that a back end
 * can tell what the call does before there is any memory. */
void dp_task_op(const dp_plan *plan, const dp_task *task, dp_op *op);

/* A caller's operation is promised valid pointers in both its callbacks, even those that one has no
 * use for, such as the gradients in forward. This points them at op->spare, and returns how large
 * that must be. */
size_t dp_fill_unused_pointers(const dp_plan *plan, dp_op *op);

/* The slot that an operand belongs to; NULL for the op's own memory, such as its scratch. */
dp_slot *dp_operand_slot(dp_op *op, const dp_operand *operand);

/* The pointer that stands for an operand. */
void **dp_operand_pointer(dp_op *op, const dp_operand *operand);

dp_op_callback dp_task_callback(const dp_plan *plan, const dp_task *task);

#endif
