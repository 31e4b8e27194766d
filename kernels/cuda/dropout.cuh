#ifndef DP_KERNELS_CUDA_DROPOUT_CUH
#define DP_KERNELS_CUDA_DROPOUT_CUH

#include "kernels/cuda/vectors.cuh"
#include "runtime/backend/kernels/dropout.h"

// A bit for each element of the octet that is kept, wherever it starts among the groups of four.
inline __device__ __noinline__ uint32_t dp_kept_bits(const dp_dropout_mask &mask, int64_t first) {
    uint32_t kept = 0;
#pragma unroll 1
    for (int quad = 0; quad < 3; quad++) {
        const dp_random_words words = dp_dropout_words(&mask, (first >> 2) + quad);
#pragma unroll
        for (int word = 0; word < 4; word++) {
            kept |= dp_uniform(words.word[word]) < mask.probability ? 0 : 1U << (4 * quad + word);
        }
    }
    return kept >> (first & 3);
}

// The same for the octet at element i of a shard that has its channels last. Its registers would
// make most kernels spill, even those that never take the branch.
inline __device__ __noinline__ uint32_t dp_kept_channels(const dp_dropout_mask &mask, int64_t i) {
    int64_t run = mask.channels - i % mask.channels;
    int64_t place = dp_dropout_place(&mask, i);
    int64_t quad = -1;
    dp_random_words words = {};
    uint32_t kept = 0;
#pragma unroll 1
    for (int lane = 0; lane < dp_octet_width; lane++, run--, place += mask.pixels) {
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

__device__ __forceinline__ void dp_keep_only(uint32_t kept, float scale, dp_octet &octet) {
    DP_EACH_LANE (lane) {
        octet.at[lane] *= (kept >> lane & 1) != 0 ? scale : 0;
    }
}

// Dropout on the octet that starts at element i of a row-major shard.
__device__ __forceinline__ void dp_drop(const dp_dropout_mask &mask, int64_t i, dp_octet &octet) {
    const int64_t first = mask.first_element + i;
    if ((first & 3) != 0) {
        dp_keep_only(dp_kept_bits(mask, first), mask.scale, octet);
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
