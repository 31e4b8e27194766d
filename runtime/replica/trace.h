/* A replica's timeline: named ranges for a profiler always, and timed spans while a trace is on. */
#ifndef DP_REPLICA_TRACE_H
#define DP_REPLICA_TRACE_H

#include "runtime/replica/replica.h"

/* These three need a drained replica. A trace that failed to start must be stopped too. */
dp_status dp_replica_start_trace(dp_replica *replica, int32_t capacity);
dp_status dp_replica_resolve_trace(dp_replica *replica);
void dp_replica_stop_trace(dp_replica *replica);

/* Spans do not nest. The second passes `status` on. */
void dp_span_begin(dp_replica *replica, dp_track track, const char *name, int64_t step,
                   size_t bytes);
dp_status dp_span_end(dp_replica *replica, dp_status status);

#endif
