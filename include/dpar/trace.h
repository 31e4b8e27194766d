/* A timeline of a handle's work, for ui.perfetto.dev. Each device has a track for its uploads, its
 * compute and its collectives. The same spans are always NVTX ranges, for NVIDIA's profilers. */
#ifndef DPAR_TRACE_H
#define DPAR_TRACE_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_trace_options {
    uint64_t size;
    int64_t spans; /* each device records its first so many; default 4096 */
} dp_trace_options;
#define DP_TRACE_OPTIONS(...) DP_OPTIONS(dp_trace_options, __VA_ARGS__)

/* Waits for queued work and starts a new trace. On a GPU each span costs a few microseconds. */
DP_API dp_status dp_trace_start(dp_parallel *parallel, const dp_trace_options *options);

/* Waits for queued work, writes the trace as JSON in Chrome's trace format, and ends it. If the
 * file cannot be written, the trace goes on. */
DP_API dp_status dp_trace_save(dp_parallel *parallel, const char *path);

DP_END_DECLARATIONS

#endif
