/* What a program queues at a time: a graph of tasks, a batch of collectives, or another task that
 * the graph cannot hold. */
#ifndef DP_REPLICA_SEGMENT_H
#define DP_REPLICA_SEGMENT_H

#include <stddef.h>
#include <stdint.h>

typedef struct dp_segment {
    int32_t first_task;
    int32_t end_task;
    void *graph;           /* or NULL */
    size_t gradient_bytes; /* that it reduces */
} dp_segment;

#endif
