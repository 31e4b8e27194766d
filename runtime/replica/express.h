/* A small forward from host memory to host memory as one graph, which takes in the inputs, computes
 * and delivers the outputs. */
#ifndef DP_REPLICA_EXPRESS_H
#define DP_REPLICA_EXPRESS_H

#include "runtime/replica/program.h"

/* A device that has failed never delivers, so a longer wait asks the stream too. */
#define DP_EXPRESS_PATIENCE (200 * DP_MICROSECOND)

/* Leaves the program's `express` NULL if the plan does not suit. */
dp_status dp_express_record(dp_replica *replica, dp_program *program);
bool dp_express_takes(const dp_program *program, const dp_run *run);

/* Starting reads the run's entries, and finishing waits and writes its exits. In between, a run at
 * the other desk may start. Runs finish in the order that they started. */
dp_status dp_express_start(dp_replica *replica, const dp_program *program, const dp_run *run);
bool dp_express_has_arrived(const dp_replica *replica, const dp_program *program, int32_t desk);
dp_status dp_express_finish(dp_replica *replica, const dp_program *program, const dp_run *run);

#endif
