/* A communicator whose other ranks do not exist. */
#ifndef TESTS_BENCH_SCALING_LINK_COMMUNICATOR_H
#define TESTS_BENCH_SCALING_LINK_COMMUNICATOR_H

#include "tests/bench/scaling/link/device.h"

/* NCCL's functions are exported, and nothing else that this folder defines. */
#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

#define MOST_PRODUCTS 16

struct ncclComm {
    int32_t rank;
    int32_t size;
    int32_t most_blocks;
    bool blocking;
    _Atomic int32_t launching; /* calls that a background thread has yet to queue */
    _Atomic ncclResult_t failure;

    /* The scalars of ncclRedOpCreatePreMulSum, by the operation's number past ncclNumOps. */
    float scalars[MOST_PRODUCTS];
    bool has_scalar[MOST_PRODUCTS];
};

/* Keeps the reason for ncclGetLastError, and returns `result`. The text is not copied. */
ncclResult_t link_fail(ncclResult_t result, const char *reason);

#endif
