// Reductions over a team of threads, in a fixed order. A team is a warp or a whole block of
// dp_block_threads; all of its threads call, and all get the result. With `Across`, that many
// reductions are interleaved, and thread i belongs to number i % Across.
#ifndef DP_KERNELS_CUDA_REDUCE_CUH
#define DP_KERNELS_CUDA_REDUCE_CUH

#include "kernels/cuda/launch.cuh"

constexpr int dp_warp = 32;

template <int Team, int Across = 1, typename T, typename Combine>
__device__ __forceinline__ T dp_team_reduce(T value, Combine combine) {
#pragma unroll
    for (int distance = dp_warp / 2; distance >= Across; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xFFFFFFFFU, value, distance));
    }
    if constexpr (Team > dp_warp) {
        __shared__ T warps[Team / dp_warp][Across];
        const unsigned own = threadIdx.x % Across;
        __syncthreads();
        if (threadIdx.x % dp_warp < Across) {
            warps[threadIdx.x / dp_warp][own] = value;
        }
        __syncthreads();
        value = warps[0][own];
#pragma unroll
        for (int warp = 1; warp < Team / dp_warp; warp++) {
            value = combine(value, warps[warp][own]);
        }
    }
    return value;
}

template <int Team, int Across = 1, typename T> __device__ __forceinline__ T dp_team_sum(T value) {
    return dp_team_reduce<Team, Across>(value, [](T a, T b) { return a + b; });
}

#endif
