/* Dividing a batch's rows among replicas. */
#ifndef DP_PLAN_SPLIT_H
#define DP_PLAN_SPLIT_H

#include <dpar/parallel.h>

/* Rows go to the first listed replicas when there are too few for all, whatever the shares. */
void dp_split_rows(int64_t rows, dp_split_rule rule, const double *shares, int32_t count,
                   int64_t *shard_rows);

#endif
