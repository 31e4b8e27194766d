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

template <int Team> __device__ __forceinline__ float dp_team_max(float value) {
    return dp_team_reduce<Team>(value, [](float a, float b) { return fmaxf(a, b); });
}

// The row that this thread's team works on, in a kernel started by dp_launch_rows.
template <int Team> __device__ __forceinline__ int64_t dp_team_row() {
    return int64_t{blockIdx.x} * (dp_block_threads / Team) + threadIdx.x / Team;
}

// Gives each short row a warp, and each long one a block.
template <typename Args>
dp_status dp_launch_rows(const dp_queue *queue, void (*by_warp)(Args), void (*by_block)(Args),
                         int64_t rows, int64_t columns, const Args &args) {
    const bool long_rows = columns > 2 * dp_block_threads;
    const int64_t blocks = long_rows ? rows : dp_blocks_for(rows, dp_block_threads / dp_warp);
    return dp_launch(queue, long_rows ? by_block : by_warp,
                     {dim3(static_cast<unsigned>(blocks)), dim3(dp_block_threads)}, args);
}

#endif
