/* A segment that is not the compute stream's alone: how the two streams wait for each other around
 * it, and its confirmation. */
#ifndef DP_REPLICA_COMMUNICATION_H
#define DP_REPLICA_COMMUNICATION_H

#include "runtime/replica/program.h"

/* Its segment is a move, a batch of collectives, or an adoption that outlasts the step. */
typedef struct dp_communication_job {
    dp_replica *replica;
    const dp_program *program;
    dp_section_kind section;
    const dp_segment *segment;
} dp_communication_job;

/* Only the work itself. */
dp_status dp_call_communication(const dp_communication_job *job);

/* The work, or the segment's graph of it, with the waits. `step` is for the trace. */
dp_status dp_queue_communication(const dp_communication_job *job, int64_t step);

#endif
