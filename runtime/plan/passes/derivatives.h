#ifndef DP_PLAN_PASSES_DERIVATIVES_H
#define DP_PLAN_PASSES_DERIVATIVES_H

#include "runtime/plan/passes/adjoints.h"

/* Appends the backward of an element-wise task of one instruction. */
void dp_differentiate_instruction(dp_adjoints *adjoints, const dp_task *task);

void dp_differentiate_reduction(dp_adjoints *adjoints, const dp_task *task);

#endif
