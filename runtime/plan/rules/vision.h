/* What the rules for convolution, BatchNorm and pooling share. */
#ifndef DP_PLAN_RULES_VISION_H
#define DP_PLAN_RULES_VISION_H

#include "runtime/layers/batch_norm.h"
#include "runtime/plan/operation.h"
#include "runtime/plan/rules/replacements.h"

/* The BatchNorm that writes the tensor in forward, with no features but these bits; or -1. */
static inline int32_t dp_producing_norm(const dp_fuser *fuser, int32_t tensor, uint32_t features) {
    int32_t position = dp_producing_call(fuser, tensor, DP_ROLE_OUTPUT);
    const dp_task *task = position >= 0 ? dp_task_at(fuser, position) : NULL;
    return task != NULL && dp_is_batch_norm(dp_task_node(fuser->plan, task)) &&
                   (task->fused.features & ~features) == 0
               ? position
               : -1;
}

/* A call to be changed in place, by a rule that knows its operation to take the change. */
static inline dp_task *dp_claim(dp_fuser *fuser, int32_t position) {
    dp_task *task = dp_task_at(fuser, position);
    task->rules |= 1U << fuser->rule;
    return task;
}

static inline void dp_drop_operand(dp_fuser *fuser, dp_task *task, dp_role role) {
    dp_replace_operand(fuser, task, role, 0);
    dp_compact_operands(fuser->plan, task);
}

/* Memory for an extra operand that the call would write; none if its device cannot. */
static inline int32_t dp_add_extra(dp_fuser *fuser, int32_t position, dp_feature feature) {
    const dp_task *task = dp_task_at(fuser, position);
    const dp_traits *traits = dp_task_node(fuser->plan, task)->traits;
    if (traits->extra_bytes == NULL) {
        return 0;
    }
    dp_op op;
    dp_task_op(fuser->plan, task, &op);
    return dp_add_workspace(fuser->plan, traits->extra_bytes(&op, (int32_t)feature));
}

#endif
