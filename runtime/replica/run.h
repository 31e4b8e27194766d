/* One run of a program: entries, segments and collectives in order, then exits.
 *
 * A rank whose collective spins on the GPU hangs for good if its peer's thread is meanwhile in a
 * call that waits for the GPU, as a kernel's first launch can. So everything that can be is
 * allocated and loaded before a run, and each pass's first run is a warm-up: a real step in which
 * the replicas drain and pass a host barrier before and after each collective. */
#ifndef DP_REPLICA_RUN_H
#define DP_REPLICA_RUN_H

#include "runtime/replica/program.h"
#include "runtime/replica/run_args.h"

/* If a caller's operation fails, the replica closes the gate and still joins every collective. */
dp_status dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run);

#endif
