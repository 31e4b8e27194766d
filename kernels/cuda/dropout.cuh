#ifndef DP_KERNELS_CUDA_DROPOUT_CUH
#define DP_KERNELS_CUDA_DROPOUT_CUH

#include "kernels/cuda/vectors.cuh"
#include "runtime/backend/kernels/dropout.h"

// A bit for each element of the octet that is kept, however they fall among the groups of four.
inline __device__ __noinline__ uint32_t dp_kept_bits(const dp_dropout_mask &mask, int64_t i) {
    const int64_t stride = mask.channels > 0 ? mask.pixels : 1;
    int64_t run = mask.channels > 0 ? mask.channels - i % mask.channels : dp_octet_width;
    int64_t place = dp_dropout_place(&mask, i);
    int64_t quad = -1;
    dp_random_words words = {};
    uint32_t kept = 0;
#pragma unroll 1
    for (int lane = 0; lane < dp_octet_width; lane++, run--, place += stride) {
        if (run == 0) {
            run = mask.channels;
            place = dp_dropout_place(&mask, i + lane);
        }
        if (place >> 2 != quad) {
            quad = place >> 2;
            words = dp_dropout_words(&mask, quad);
        }
        const uint32_t even = (place & 2) != 0 ? words.word[2] : words.word[0];
        const uint32_t odd = (place & 2) != 0 ? words.word[3] : words.word[1];
        kept |= dp_uniform((place & 1) != 0 ? odd : even) < mask.probability ? 0 : 1U << lane;
    }
    return kept;
}

// Dropout on the octet that starts at element i of the shard.
__device__ __forceinline__ void dp_drop(const dp_dropout_mask &mask, int64_t i, dp_octet &octet) {
    const int64_t first = mask.first_element + i;
    if ((first & 3) != 0 || mask.channels > 0) {
        const uint32_t kept = dp_kept_bits(mask, i);
        DP_EACH_LANE (lane) {
            octet.at[lane] *= (kept >> lane & 1) != 0 ? mask.scale : 0;
        }
        return;
    }
    // dp_dropout_factor's test, on the word itself. At a probability of 1 the scale is 0.
    const uint32_t least_kept = __float2uint_ru(mask.probability * 16777216) << 8;
    const dp_random_words words[] = {dp_dropout_words(&mask, first >> 2),
                                     dp_dropout_words(&mask, (first >> 2) + 1)};
    DP_EACH_LANE (lane) {
        octet.at[lane] *= words[lane / 4].word[lane % 4] < least_kept ? 0 : mask.scale;
    }
}

#endif
