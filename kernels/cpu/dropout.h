/* Dropout on a run of values. */
#ifndef DP_KERNELS_CPU_DROPOUT_H
#define DP_KERNELS_CPU_DROPOUT_H

#include "runtime/backend/kernels/dropout.h"

/* The run starts at element `first` of the shard. The arrays may be the same. */
static inline void dp_cpu_drop(const dp_dropout_mask *dropout, int64_t first, int64_t count,
                               const float *from, float *to) {
    dp_random_words words = {{0}};
    int64_t quad = -1;
    for (int64_t i = 0; i < count; i++) {
        int64_t element = dp_dropout_place(dropout, first + i);
        if (element / 4 != quad) {
            quad = element / 4;
            words = dp_dropout_words(dropout, quad);
        }
        to[i] = from[i] * dp_dropout_factor(dropout, words.word[element % 4]);
    }
}

#endif
