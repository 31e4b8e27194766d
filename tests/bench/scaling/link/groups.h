/* When a call reaches its stream, and from which thread. */
#ifndef TESTS_BENCH_SCALING_LINK_GROUPS_H
#define TESTS_BENCH_SCALING_LINK_GROUPS_H

#include "tests/bench/scaling/link/communicator.h"

/* Adds a call to the thread's open group, or makes it a group of its own. */
ncclResult_t link_submit(ncclComm_t comm, link_call call, cudaStream_t stream);

#endif
