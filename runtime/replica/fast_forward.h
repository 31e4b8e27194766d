/* A small forward from host memory to host memory as one graph, which takes in the inputs, computes
 * and delivers the outputs. */
#ifndef DP_REPLICA_FAST_FORWARD_H
#define DP_REPLICA_FAST_FORWARD_H

#include "runtime/replica/program.h"
#include "runtime/replica/run_args.h"

/* A device that has failed never delivers, so a longer wait asks the stream too. */
#define DP_FAST_FORWARD_SPIN (200 * DP_MICROSECOND)

/* Records a graph for each slot, or none if the plan does not suit. */
dp_status dp_fast_forward_record(dp_replica *replica, dp_program *program, dp_io_slots slots);
bool dp_fast_forward_takes(const dp_program *program, const dp_run *run);

/* Starting reads the run's entries, and finishing waits and writes its exits. In between, a run in
 * the other I/O slot may start. Runs finish in the order that they started. */
dp_status dp_fast_forward_start(dp_replica *replica, const dp_program *program, const dp_run *run);
bool dp_fast_forward_is_done(const dp_program *program, int32_t slot);
dp_status dp_fast_forward_finish(dp_replica *replica, const dp_program *program, const dp_run *run);

/* A wait that makes no call to the device, so any thread may use it. */
static inline bool dp_fast_forward_ends_soon(const dp_program *program, int32_t slot) {
    dp_time limit = dp_now() + DP_FAST_FORWARD_SPIN;
    while (!dp_fast_forward_is_done(program, slot)) {
        if (dp_now() > limit) {
            return false;
        }
    }
    return true;
}

#endif
