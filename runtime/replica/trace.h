/* A replica's timeline: named ranges for a profiler always, and timed spans while a trace is on. */
#ifndef DP_REPLICA_TRACE_H
#define DP_REPLICA_TRACE_H

#include "runtime/base/clock.h"
#include "runtime/base/error.h"

typedef struct dp_replica dp_replica;

/* Each track is a stream. */
typedef enum dp_track { DP_TRACK_UPLOAD, DP_TRACK_COMPUTE, DP_TRACK_COLLECTIVE } dp_track;
#define DP_TRACKS 3

typedef struct dp_moment {
    void *event;
    dp_time time; /* on the host's clock; for a GPU, once the trace is resolved */
} dp_moment;

typedef struct dp_span {
    dp_track track;
    const char *name; /* static */
    int64_t step;
    size_t bytes; /* that a collective exchanges */
    dp_moment begin;
    dp_moment end;
} dp_span;

/* Starts as zeros, which is off. */
typedef struct dp_trace {
    dp_span *spans;
    int32_t capacity;
    int32_t count;
    dp_moment origin;
} dp_trace;

/* These three need a drained replica. A trace that failed to start must be stopped too. */
dp_status dp_replica_start_trace(dp_replica *replica, int32_t capacity);
dp_status dp_replica_resolve_trace(dp_replica *replica);
void dp_replica_stop_trace(dp_replica *replica);

/* Spans do not nest. The second passes `status` on. */
void dp_span_begin(dp_replica *replica, dp_track track, const char *name, int64_t step,
                   size_t bytes);
dp_status dp_span_end(dp_replica *replica, dp_status status);

#endif
