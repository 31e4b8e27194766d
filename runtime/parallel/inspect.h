/* Reading one replica's copy of a parameter, or of its gradient. */
#ifndef DP_PARALLEL_INSPECT_H
#define DP_PARALLEL_INSPECT_H

#include "runtime/parallel/workers.h"

dp_status dp_check_replica(const dp_workers *workers, int32_t replica);

/* Reads a parameter's slice of an arena. The replica must have drained. */
dp_status dp_read_slice(const dp_workers *workers, int32_t replica, dp_arena arena,
                        int32_t parameter, float *values);

#endif
