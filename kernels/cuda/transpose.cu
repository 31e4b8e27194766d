#include "kernels/cuda/transpose.h"

#include "kernels/cuda/elements.cuh"

namespace {

constexpr int side = 32; // of a tile
constexpr int warps = 4;

__host__ __device__ unsigned tiles_along(int32_t length) {
    return (static_cast<unsigned>(length) + side - 1) / side;
}

template <dp_dtype Type>
__device__ __forceinline__ void transpose_tile(const dp_transposition &job, unsigned number,
                                               float (&tile)[side][side + 1]) {
    const unsigned across = tiles_along(job.columns);
    const unsigned down = tiles_along(job.rows);
    const int left = static_cast<int>(number % across * side);
    const int top = static_cast<int>(number / across % down * side);
    const int64_t matrix = int64_t{number / across / down} * job.rows * job.columns;
    const int lane = static_cast<int>(threadIdx.x);
    const int warp = static_cast<int>(threadIdx.y);

    const float bias = job.bias != nullptr && left + lane < job.columns ? job.bias[left + lane] : 0;
    const int64_t source = matrix + int64_t{top + warp} * job.columns + left + lane;
#pragma unroll
    for (int step = 0; step < side; step += warps) {
        const bool inside = top + warp + step < job.rows && left + lane < job.columns;
        const float value =
            inside ? dp_load(job.from, Type, source + int64_t{step} * job.columns) : 0;
        tile[warp + step][lane] = value + bias;
    }
    __syncthreads();
    const int64_t target = matrix + int64_t{left + warp} * job.rows + top + lane;
#pragma unroll
    for (int step = 0; step < side; step += warps) {
        if (left + warp + step < job.columns && top + lane < job.rows) {
            const int64_t i = target + int64_t{step} * job.rows;
            float value = tile[lane][warp + step];
            value = job.relu && value < 0 ? 0 : value;
            value = job.mask != nullptr && dp_load(job.mask, Type, i) <= 0 ? 0 : value;
            value += job.add ? dp_load(job.to, DP_F32, i) : 0;
            dp_store(job.to, job.to_fp32 ? DP_F32 : Type, i, value);
        }
    }
}

template <dp_dtype Type>
__global__ void transpose(const dp_transposition first, const dp_transposition second,
                          unsigned first_tiles) {
    __shared__ float tile[side][side + 1];
    dp_await_inputs();
    if (blockIdx.x < first_tiles) {
        transpose_tile<Type>(first, blockIdx.x, tile);
    } else {
        transpose_tile<Type>(second, blockIdx.x - first_tiles, tile);
    }
}

int64_t tiles_of(const dp_transposition &job) {
    return job.to != nullptr ? job.count * tiles_along(job.rows) * tiles_along(job.columns) : 0;
}

} // namespace

dp_status dp_cuda_transpose(const dp_queue *queue, dp_dtype type, const dp_transposition *first,
                            const dp_transposition *second) {
    const int64_t tiles = tiles_of(*first) + tiles_of(*second);
    DP_REQUIRE(tiles <= INT32_MAX, "the batch has too many images for one launch");
    if (tiles == 0) {
        return DP_OK;
    }
    return dp_launch(queue, type == DP_F32 ? transpose<DP_F32> : transpose<DP_BF16>,
                     {dim3(static_cast<unsigned>(tiles)), dim3(side, warps)}, *first, *second,
                     static_cast<unsigned>(tiles_of(*first)));
}
