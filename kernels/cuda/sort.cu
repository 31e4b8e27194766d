// Blocks sort tiles, and then runs are merged in pairs. Keys are distinct, so a key's place is the
// number of smaller ones, and every thread can find its own.
#include "kernels/cuda/sort.cuh"

#include <utility>

namespace {

constexpr int tile = 1024;

// Where key `i` goes when its run and that run's neighbour merge. `run` is a power of two.
__device__ int64_t merged_place(const uint64_t *keys, int64_t count, int64_t run, int64_t i) {
    const int64_t own = i & -run;
    const int64_t other = own ^ run;
    const int64_t smaller = dp_rank_among(keys + other, min(run, count - other), keys[i]);
    return min(own, other) + (i - own) + smaller;
}

__global__ __launch_bounds__(tile) void sort_tiles(uint64_t *keys, int64_t count) {
    __shared__ uint64_t held[tile];
    dp_await_inputs();
    keys += int64_t{blockIdx.x} * tile;
    count = min(int64_t{tile}, count - int64_t{blockIdx.x} * tile);
    const bool works = threadIdx.x < count;
    held[threadIdx.x] = works ? keys[threadIdx.x] : 0;
    __syncthreads();
    for (int run = 1; run < count; run *= 2) {
        const uint64_t key = held[threadIdx.x];
        const int64_t place = works ? merged_place(held, count, run, threadIdx.x) : threadIdx.x;
        __syncthreads();
        held[place] = key;
        __syncthreads();
    }
    if (works) {
        keys[threadIdx.x] = held[threadIdx.x];
    }
}

__global__ void merge_runs(const uint64_t *keys, uint64_t *merged, int64_t count, int64_t run) {
    dp_await_inputs();
    DP_GRID_LOOP (i, count) {
        merged[merged_place(keys, count, run, i)] = keys[i];
    }
}

} // namespace

dp_status dp_sort_keys(const dp_queue *queue, uint64_t *&keys, uint64_t *&spare, int64_t count) {
    const dim3 tiles(static_cast<unsigned>(dp_blocks_for(count, tile)));
    DP_TRY(dp_launch(queue, sort_tiles, {tiles, dim3(tile)}, keys, count));
    for (int64_t run = tile; run < count; run *= 2) {
        DP_TRY(dp_launch(queue, merge_runs, dp_loop_grid(queue, count), keys, spare, count, run));
        std::swap(keys, spare);
    }
    return DP_OK;
}
