// How the threads of a block find the moments of the values that they see.
#ifndef DP_KERNELS_CUDA_MOMENTS_CUH
#define DP_KERNELS_CUDA_MOMENTS_CUH

#include "kernels/cuda/launch.cuh"
#include "runtime/backend/kernels/moments.h"

// Sums are taken around one of a thread's first values, so that a large mean cancels nothing.
struct dp_shifted_sums {
    float pivot;
    float sum;
    float squares;

    __device__ __forceinline__ void add(float value) {
        const float distance = value - pivot;
        sum += distance;
        squares = fmaf(distance, distance, squares);
    }
};

// For bf16 values, whose squares leave fp32 bits to spare.
struct dp_plain_sums {
    static constexpr float pivot = 0;
    float sum;
    float squares;

    __device__ __forceinline__ void add(float value) {
        sum += value;
        squares = fmaf(value, value, squares);
    }
};

// Merges, in order, the sums that several threads took of one channel, each of count_in(i) values.
template <typename Counts, typename Sums>
__device__ __forceinline__ dp_moments dp_merge_sums(int threads, Counts count_in, Sums sums_in) {
    const float pivot = sums_in(0).pivot;
    float count = 0;
    float sum = 0;
#pragma unroll 4
    for (int i = 0; i < threads; i++) {
        const auto own = sums_in(i);
        count += count_in(i);
        sum += fmaf(own.pivot - pivot, count_in(i), own.sum);
    }
    const float shift = sum / fmaxf(count, 1);
    float squares = 0;
#pragma unroll 4
    for (int i = 0; i < threads; i++) {
        const auto own = sums_in(i);
        const float distance = own.pivot - pivot - shift;
        squares += fmaf(distance, fmaf(distance, count_in(i), 2 * own.sum), own.squares);
    }
    return dp_make_moments(count, double{pivot} + shift, squares);
}

#endif
