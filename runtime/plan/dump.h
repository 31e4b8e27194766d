/* A plan as text, a line for each task. docs/architecture.md explains the notation. */
#ifndef DP_PLAN_DUMP_H
#define DP_PLAN_DUMP_H

#include "runtime/plan/ir.h"

/* The caller frees `text`. */
dp_status dp_dump_plan(const dp_plan *plan, char **text);

#endif
