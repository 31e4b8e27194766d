#ifndef DP_KERNELS_CUDA_DROPOUT_CUH
#define DP_KERNELS_CUDA_DROPOUT_CUH

#include "kernels/cuda/vectors.cuh"
#include "runtime/backend/kernels/dropout.h"

// Dropout on the octet that starts at element i of the shard.
__device__ __forceinline__ void dp_drop(const dp_dropout_mask &mask, int64_t i, dp_octet &octet) {
    const int64_t first = mask.first_element + i;
    const int skipped = static_cast<int>(first & 3);
    // A bit for each element of the two or three quads that the octet touches.
    uint32_t kept = 0;
#pragma unroll
    for (int quad = 0; quad < 3; quad++) {
        if (quad < 2 || skipped != 0) {
            const dp_random_words words = dp_dropout_words(&mask, (first >> 2) + quad);
#pragma unroll
            for (int word = 0; word < 4; word++) {
                kept |=
                    dp_uniform(words.word[word]) < mask.probability ? 0 : 1U << (4 * quad + word);
            }
        }
    }
    kept >>= skipped;
    DP_EACH_LANE (lane) {
        octet.at[lane] *= (kept >> lane & 1) != 0 ? mask.scale : 0;
    }
}

#endif
