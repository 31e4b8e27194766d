/* A fast forward that the caller's own thread launches, since waking a worker would take longer
 * than the forward does. */
#ifndef DP_PARALLEL_CALLER_FORWARD_H
#define DP_PARALLEL_CALLER_FORWARD_H

#include "runtime/parallel/cache.h"
#include "runtime/replica/run_args.h"

/* Whether the run is a fast forward of the first worker's, in which no other has a part. */
bool dp_caller_can_forward(const dp_workers *workers, const dp_cached_plan *plan,
                           const dp_run *run);

/* In place of a job that runs the plan. It takes no ticket. */
dp_status dp_forward_as_caller(dp_workers *workers, const dp_cached_plan *plan, const dp_run *run);

#endif
