/* The gradients of views. */
#ifndef DP_PLAN_PASSES_VIEW_GRADIENTS_H
#define DP_PLAN_PASSES_VIEW_GRADIENTS_H

#include "runtime/plan/passes/adjoints.h"

/* For a view whose operation has a map. */
void dp_differentiate_view(dp_adjoints *adjoints, const dp_task *task);

#endif
