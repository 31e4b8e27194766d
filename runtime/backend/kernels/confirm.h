/* Stamps that are summed over the replicas, to show that the collectives before them were whole;
 * see runtime/replica/confirm.h. */
#ifndef DP_BACKEND_KERNELS_CONFIRM_H
#define DP_BACKEND_KERNELS_CONFIRM_H

#include "runtime/backend/kernels/gate.h"

#define DP_STAMP_FLOATS 8

/* The kernel writes this replica's stamp or, if `checks`, judges the sum of all the replicas'. */
typedef struct dp_confirm_args {
    float *stamp;
    uint64_t *round; /* counts the confirmations, on the device so that a graph can hold them */
    bool checks;
    int32_t replica_count;
    const volatile int32_t *halt;  /* in host memory; set before any collective is aborted */
    volatile int32_t *unconfirmed; /* in host memory */
    dp_step_summary *summary;      /* may be NULL */
} dp_confirm_args;

DP_DECLARE_KERNEL(dp_status, confirm, dp_confirm_args)

/* From 1 to 128, so that sums over 131,072 replicas are exact, and unlike those of nearby rounds.
 */
DP_SHARED_MATH float dp_stamp_word(uint64_t round, int32_t word) {
    return (float)(1 + (round * UINT64_C(0x9E3779B97F4A7C15) >> (8 * word) & 127));
}

DP_SHARED_MATH void dp_confirm(const dp_confirm_args *args) {
    const uint64_t round = *args->round;
    if (!args->checks) {
        bool halted = *args->halt != 0;
        for (int32_t i = 0; i < DP_STAMP_FLOATS; i++) {
            args->stamp[i] = halted ? INFINITY : dp_stamp_word(round, i);
        }
        return;
    }
    bool whole = true;
    for (int32_t i = 0; i < DP_STAMP_FLOATS; i++) {
        whole &= args->stamp[i] == (float)args->replica_count * dp_stamp_word(round, i);
    }
    *args->round = round + 1;
    /* Once a collective has been cut short, nothing after it counts. */
    if (!whole || *args->unconfirmed != 0) {
        *args->unconfirmed = 1;
        if (args->summary != NULL) {
            args->summary->faults = 1;
        }
    }
}

#endif
