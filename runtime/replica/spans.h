/* The timed spans that a replica collects while a trace is on. */
#ifndef DP_REPLICA_SPANS_H
#define DP_REPLICA_SPANS_H

#include "runtime/base/clock.h"
#include "runtime/base/error.h"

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

#endif
