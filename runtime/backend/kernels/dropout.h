/* Dropout. The mask is recomputed rather than stored, so one kernel serves forward and backward. */
#ifndef DP_BACKEND_KERNELS_DROPOUT_H
#define DP_BACKEND_KERNELS_DROPOUT_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/random.h"

typedef struct dp_dropout_args {
    dp_dtype type;
    const void *from;
    void *to;
    int64_t count;
    int64_t first_element; /* where the shard starts in the whole batch */
    float probability;
    float scale;
    int32_t node;
    const dp_control *control;
} dp_dropout_args;

DP_DECLARE_KERNEL(dp_status, dropout, dp_dropout_args)

/* The words for elements 4 * quad to 4 * quad + 3 of the whole batch. */
DP_SHARED_MATH dp_random_words dp_dropout_words(const dp_dropout_args *args, int64_t quad) {
    uint64_t sequence = (uint64_t)args->node << 40 ^ args->control->draw;
    return dp_philox(args->control->seed, sequence, (uint64_t)quad);
}

DP_SHARED_MATH float dp_dropout_factor(const dp_dropout_args *args, uint32_t word) {
    return dp_uniform(word) < args->probability ? 0 : args->scale;
}

#endif
