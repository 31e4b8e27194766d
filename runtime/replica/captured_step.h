/* A training step in graphs that hold its collectives too, so that the host makes no call into
 * NCCL. runtime/parallel/capture.h says when there is one. */
#ifndef DP_REPLICA_CAPTURED_STEP_H
#define DP_REPLICA_CAPTURED_STEP_H

#include "runtime/replica/replica.h"
#include "runtime/replica/segment.h"

typedef struct dp_captured_step {
    struct dp_captured_step *next; /* of the replica's */
    dp_segment *segments;          /* NULL if there is none */
    int32_t segment_count;
    int32_t serial;   /* of the processes' joint capture; 0 if there is none */
    int32_t captures; /* of this plan so far */
} dp_captured_step;

/* Starts one that has room for so many segments. */
dp_status dp_captured_step_open(dp_replica *replica, dp_captured_step *step, int32_t capacity);
void dp_captured_step_release(dp_replica *replica, dp_captured_step *step);

/* Releases all the replica's, before memory that they may use is freed. */
void dp_forget_captured_steps(dp_replica *replica);

/* NCCL lets no communicator end while a graph has it. This leaves the rest, which the caller's
 * thread may be reading. */
void dp_destroy_captured_graphs(dp_replica *replica);

#endif
