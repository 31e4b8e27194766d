/* A plan, and the memory and graphs that run it on one replica. A program starts as zeros, and is
 * planned, given memory, and then bound; see bind.h. */
#ifndef DP_REPLICA_PROGRAM_H
#define DP_REPLICA_PROGRAM_H

#include "runtime/plan/plan.h"
#include "runtime/replica/io_slot.h"
#include "runtime/replica/replica.h"

/* One task that cannot be captured, or as many in a row as can. */
typedef struct dp_segment {
    int32_t first_task;
    int32_t end_task;
    void *graph;
} dp_segment;

typedef struct dp_program {
    dp_plan *plan;
    dp_segment *segments[DP_SECTIONS];
    int32_t segment_counts[DP_SECTIONS];
    dp_block constants;
    dp_io_slot *slots;                   /* those that it was bound to */
    void *fast_forward[DP_MAX_IO_SLOTS]; /* a graph for each, or NULL; see fast_forward.h */
} dp_program;

dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request);
dp_status dp_program_reserve(dp_replica *replica, dp_program *program);

/* NULL for the tensor none. */
void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t tensor);

#endif
