/* What the passes that add collectives have in common. These tasks run on idle replicas too. */
#ifndef DP_PLAN_PASSES_COLLECTIVES_H
#define DP_PLAN_PASSES_COLLECTIVES_H

#include "runtime/plan/passes/passes.h"

/* It fills in the bytes. */
void dp_append_collective(dp_plan *plan, dp_communication communication, int32_t tensor);
void dp_append_clear(dp_plan *plan, int32_t tensor);

/* A tensor for those elements of the gradients' arena. */
int32_t dp_add_gradient_range(dp_plan *plan, int64_t begin, int64_t end);

/* For each parameter, the position of the task that finishes its gradient, or 0. The caller frees
 * the array. */
dp_status dp_find_last_writers(const dp_plan *plan, int32_t **positions);

#endif
