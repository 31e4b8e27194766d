// Sorting distinct 64-bit keys with kernels alone, so that a sort can be captured.
#ifndef DP_KERNELS_CUDA_SORT_CUH
#define DP_KERNELS_CUDA_SORT_CUH

#include "kernels/cuda/launch.cuh"

// How many of the sorted keys are less than `key`.
__device__ __forceinline__ int64_t dp_rank_among(const uint64_t *keys, int64_t count,
                                                 uint64_t key) {
    int64_t low = 0;
    while (count > 0) {
        const int64_t half = count / 2;
        const bool above = keys[low + half] < key;
        low += above ? half + 1 : 0;
        count = above ? count - half - 1 : half;
    }
    return low;
}

// `keys` and `spare` are equally long, and may be swapped: `keys` ends up at the result.
dp_status dp_sort_keys(const dp_queue *queue, uint64_t *&keys, uint64_t *&spare, int64_t count);

#endif
