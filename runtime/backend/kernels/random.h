/* Philox4x32-10: random numbers as a function of a key and a position, the same on every device. */
#ifndef DP_BACKEND_KERNELS_RANDOM_H
#define DP_BACKEND_KERNELS_RANDOM_H

#include "runtime/backend/queue.h"

typedef struct dp_random_words {
    uint32_t word[4];
} dp_random_words;

DP_SHARED_MATH dp_random_words dp_philox(uint64_t key, uint64_t sequence, uint64_t position) {
    dp_random_words state = {{(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)sequence,
                              (uint32_t)(sequence >> 32)}};
    uint32_t key_low = (uint32_t)key;
    uint32_t key_high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t first = UINT64_C(0xD2511F53) * state.word[0];
        uint64_t second = UINT64_C(0xCD9E8D57) * state.word[2];
        state.word[0] = (uint32_t)(second >> 32) ^ state.word[1] ^ key_low;
        state.word[1] = (uint32_t)second;
        state.word[2] = (uint32_t)(first >> 32) ^ state.word[3] ^ key_high;
        state.word[3] = (uint32_t)first;
        key_low += 0x9E3779B9U;
        key_high += 0xBB67AE85U;
    }
    return state;
}

/* In [0, 1). */
DP_SHARED_MATH float dp_uniform(uint32_t word) {
    return (float)(word >> 8) * (1.0F / 16777216);
}

#endif
