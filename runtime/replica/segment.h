/* What a program queues at a time: a graph of tasks, a batch of collectives, or another task that
 * the graph cannot hold. */
#ifndef DP_REPLICA_SEGMENT_H
#define DP_REPLICA_SEGMENT_H

#include "runtime/backend/device.h"

typedef struct dp_segment {
    int32_t first_task;
    int32_t end_task;
    void *graph;           /* or NULL */
    size_t gradient_bytes; /* that it reduces */
} dp_segment;

/* Ends a capture in which the work gave `status`, and makes its graph if all went well. */
dp_status dp_end_capture(const dp_backend *backend, void *stream, dp_status status, void **graph);

void dp_destroy_graphs(const dp_backend *backend, dp_segment *segments, int32_t count);

#endif
