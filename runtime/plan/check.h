/* The rules of the IR, which hold after every pass. */
#ifndef DP_PLAN_CHECK_H
#define DP_PLAN_CHECK_H

#include "runtime/plan/ir.h"

/* Names the first task that breaks one. */
dp_status dp_check_plan(const dp_plan *plan);

#endif
