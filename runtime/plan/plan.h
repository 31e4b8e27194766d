/* Making a plan: everything that one device does for one shard. Every device of a handle plans from
 * the same graph, so their collectives come in the same order. */
#ifndef DP_PLAN_PLAN_H
#define DP_PLAN_PLAN_H

#include "runtime/plan/ir.h"

dp_status dp_plan_create(const dp_plan_request *request, dp_plan **plan);
void dp_plan_destroy(dp_plan *plan);

/* The same, calling `observe` after each pass. A failure of it ends the planning. */
typedef dp_status (*dp_pass_observer)(const dp_plan *plan, const char *pass, void *context);
dp_status dp_plan_create_observed(const dp_plan_request *request, dp_pass_observer observe,
                                  void *context, dp_plan **plan);

#endif
