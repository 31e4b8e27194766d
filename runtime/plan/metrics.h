/* A step leaves two sums for each metric in the replica's progress: of its terms, and of their
 * weights. They are on the loss's stage. */
#ifndef DP_PLAN_METRICS_H
#define DP_PLAN_METRICS_H

#include "runtime/plan/edit.h"

/* Appends the tasks that take the shard's sums. With no `weights`, each term counts once. */
void dp_append_metric(dp_plan *plan, int32_t index, int32_t terms, int32_t weights);

/* A tensor for all of those sums. */
int32_t dp_add_metric_sums(dp_plan *plan);

#endif
