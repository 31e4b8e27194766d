/* Running a plan on a call's tensors. */
#ifndef DP_PARALLEL_RUN_H
#define DP_PARALLEL_RUN_H

#include "runtime/parallel/handle.h"

/* Runs a pass on every worker. It waits only if the call has exits. */
dp_status dp_call_run(dp_parallel *parallel, dp_cached_plan *plan, dp_section_kind section,
                      dp_control control);

#endif
