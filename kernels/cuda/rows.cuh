// Kernels that work along rows. A team of threads takes a row, a few octets each, so all but a very
// long row is read once and stays in registers. The rest of that is read again, from the cache.
#ifndef DP_KERNELS_CUDA_ROWS_CUH
#define DP_KERNELS_CUDA_ROWS_CUH

#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/vectors.cuh"

#include <algorithm>

constexpr int dp_row_threads = 512;

// A block's x counts the threads of a team, which is part of a warp or whole warps, and its y the
// teams.
inline dim3 dp_row_block(int64_t wanted_team, unsigned block_threads,
                         unsigned largest_team = dp_row_threads) {
    unsigned team = 1;
    while (team < wanted_team && team < largest_team) {
        team += std::min<unsigned>(team, dp_warp);
    }
    return {team, std::max(1U, block_threads / team)};
}

inline dp_grid dp_row_grid(int64_t rows, int64_t wanted_team) {
    const dim3 block = dp_row_block(wanted_team, dp_block_threads / 2);
    return {dim3(static_cast<unsigned>(dp_blocks_for(rows, block.y))), block};
}

// Every thread of the block takes part in each reduction, even if its team has no row.
class dp_row_team {
  public:
    __device__ __forceinline__ static int64_t first_row() {
        return int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
    }

    // `combine` must be commutative, so that all threads get the same bits.
    template <typename Combine>
    __device__ __forceinline__ float2 reduce(float2 value, Combine combine) {
#pragma unroll
        for (int distance = dp_warp / 2; distance > 0; distance /= 2) {
            if (distance >= static_cast<int>(blockDim.x)) {
                continue;
            }
            value = combine(value, float2{__shfl_xor_sync(~0U, value.x, distance),
                                          __shfl_xor_sync(~0U, value.y, distance)});
        }
        if (blockDim.x <= dp_warp) {
            return value;
        }
        // Two sets in turn, so that one barrier is enough.
        __shared__ float2 sets[2][dp_row_threads / dp_warp];
        const unsigned warps = blockDim.x / dp_warp;
        float2 *own = &sets[turn_][threadIdx.y * warps];
        turn_ ^= 1;
        if (threadIdx.x % dp_warp == 0) {
            own[threadIdx.x / dp_warp] = value;
        }
        __syncthreads();
        value = own[0];
        for (unsigned warp = 1; warp < warps; warp++) {
            value = combine(value, own[warp]);
        }
        return value;
    }

    __device__ __forceinline__ float2 sum(float first, float second = 0) {
        return reduce({first, second}, [](float2 a, float2 b) {
            return float2{a.x + b.x, a.y + b.y};
        });
    }

    __device__ __forceinline__ float largest(float value) {
        return reduce({value, 0}, [](float2 a, float2 b) { return float2{fmaxf(a.x, b.x), 0}; }).x;
    }

  private:
    unsigned turn_ = 0;
};

#endif
