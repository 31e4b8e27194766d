/* Two processes on one virtual GPU each, joined by NCCL and a socket. The test is the survivor, and
 * its child is the peer. */
#ifndef DPAR_TESTS_CLUSTER_PAIR_H
#define DPAR_TESTS_CLUSTER_PAIR_H

#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

enum { GOOD_STEPS = 2, PEER = 1 };

extern int rank;

/* Returns in both processes. */
rig start_pair(dp_parallel_options options, int64_t peer_s_timeout_ms);

/* Each process takes half the rows. */
dp_status take_step(rig run, int step);
void take_good_steps(rig run);

/* The peer's process ends here, once the survivor has its result. */
void part(bool as_expected);

#endif
