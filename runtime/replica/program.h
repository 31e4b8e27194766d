/* A plan, and the memory and graphs that run it on one replica. A program starts as zeros, and is
 * planned, given memory, and then bound; see bind.h. */
#ifndef DP_REPLICA_PROGRAM_H
#define DP_REPLICA_PROGRAM_H

#include "runtime/plan/plan.h"
#include "runtime/replica/captured_step.h"
#include "runtime/replica/io_slot.h"
#include "runtime/replica/replica.h"

/* A plan's constants on the device. */
typedef struct dp_constants {
    dp_block block;
    int32_t users;
} dp_constants;

/* How many plans stay ready by default, if a module has lengths that vary. */
#define DP_PLANS_WITH_LENGTHS 1024

typedef struct dp_program {
    dp_plan *plan;
    size_t activation_bytes; /* that the arena must have */
    size_t offset;           /* of its plan's activations there */

    /* These run first, each a turn behind the one before, and `plan` ends their step. */
    struct dp_program *micro_batches;
    int32_t micro_batch_count;
    int32_t turn_count;

    dp_segment *segments[DP_SECTIONS];
    int32_t segment_counts[DP_SECTIONS];
    dp_captured_step captured;           /* may run in place of the main section's segments */
    dp_constants *constants;             /* or NULL */
    dp_io_slot *slots;                   /* those that it was bound to */
    void *fast_forward[DP_MAX_IO_SLOTS]; /* a graph for each, or NULL; see fast_forward.h */
} dp_program;

dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request);
dp_status dp_program_reserve(dp_replica *replica, dp_program *program);

/* Before reserving: uses another program's constants, if they are the same. The other's loss, if it
 * has one, must still exist. */
void dp_program_share_constants(dp_program *program, const dp_program *other);
void dp_program_release_constants(dp_replica *replica, dp_program *program);

/* NULL for the tensor none. */
void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t tensor);

#endif
