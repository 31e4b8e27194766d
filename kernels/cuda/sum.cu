#include "runtime/backend/kernels/sum.h"

#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/vectors.cuh"

namespace {

// Each block sums an octet of columns for each of its x, over one band of rows, into that band's
// row of `sums`.
template <typename T>
__global__ void __launch_bounds__(dp_block_threads) sum_band(const dp_sum_rows_args args) {
    __shared__ dp_octet staged[dp_block_threads];
    const int64_t first_column = int64_t{blockIdx.x} * blockDim.x * dp_octet_width;
    const int64_t column = first_column + threadIdx.x * dp_octet_width;
    const int lanes = dp_lanes_before(args.columns, column);
    const int64_t end = args.rows * (blockIdx.y + 1) / gridDim.y;
    dp_await_inputs();
    constexpr int together = 4;
    dp_octet sums = {};
    for (int64_t row = args.rows * blockIdx.y / gridDim.y + threadIdx.y; row < end;
         row += together * blockDim.y) {
        dp_packed<T> terms[together];
#pragma unroll
        for (int i = 0; i < together; i++) {
            const int64_t own = row + i * blockDim.y;
            terms[i] =
                dp_load_packed<T>(args.matrix, own * args.columns + column, own < end ? lanes : 0);
        }
#pragma unroll
        for (const dp_packed<T> &term : terms) {
            const dp_octet values = dp_widen(term);
            DP_EACH_LANE (lane) {
                sums.at[lane] += values.at[lane];
            }
        }
    }
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    staged[thread] = sums;
    __syncthreads();
    if (thread < blockDim.x * dp_octet_width && first_column + thread < args.columns) {
        float sum = 0;
        for (unsigned y = 0; y < blockDim.y; y++) {
            sum += staged[y * blockDim.x + thread / dp_octet_width].at[thread % dp_octet_width];
        }
        float *result = args.sums + blockIdx.y * args.columns + first_column + thread;
        *result = sum + (args.accumulate ? *result : 0);
    }
}

constexpr int finishing_columns = 16;
constexpr int finishing_rows = 32;

// Each row of the grid takes one set.
__global__ void __launch_bounds__(finishing_columns *finishing_rows)
    finish_sums(const __grid_constant__ dp_partial_sums args) {
    __shared__ float staged[finishing_rows][finishing_columns];
    const dp_column_sums &result = args.results[blockIdx.y];
    const int64_t column = int64_t{blockIdx.x} * finishing_columns + threadIdx.x;
    const bool wanted = result.sums != nullptr && column < args.columns;
    const float *parts = args.parts + blockIdx.y * args.rows * args.columns + column;
    dp_await_inputs();
    float sum = 0;
#pragma unroll 8
    for (int64_t row = threadIdx.y; wanted && row < args.rows; row += finishing_rows) {
        sum += parts[row * args.columns];
    }
    staged[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (wanted && threadIdx.y == 0) {
        for (int y = 1; y < finishing_rows; y++) {
            sum += staged[y][threadIdx.x];
        }
        result.sums[column] = sum + (result.accumulate ? result.sums[column] : 0);
    }
}

template <dp_dtype Type>
__global__ void sum_copies(const __grid_constant__ dp_sum_copies_args args, bool aligned) {
    dp_await_inputs();
    const int64_t quads = aligned ? args.count / 4 : 0;
    DP_GRID_LOOP (quad, quads) {
        dp_quad sum = dp_load_quad(args.copies[0], Type, 4 * quad, args.count);
        for (int copy = 1; copy < args.copy_count; copy++) {
            dp_add_quad(sum, dp_load_quad(args.copies[copy], Type, 4 * quad, args.count));
        }
        for (int copy = 0; copy < args.copy_count; copy++) {
            dp_store_quad(args.copies[copy], Type, 4 * quad, args.count, sum);
        }
    }
    DP_GRID_LOOP (rest, args.count - 4 * quads) {
        const int64_t i = 4 * quads + rest;
        float sum = dp_load(args.copies[0], Type, i);
        for (int copy = 1; copy < args.copy_count; copy++) {
            sum += dp_load(args.copies[copy], Type, i);
        }
        for (int copy = 0; copy < args.copy_count; copy++) {
            dp_store(args.copies[copy], Type, i, sum);
        }
    }
}

} // namespace

dp_status dp_finish_sums(const dp_queue *queue, const dp_partial_sums &sums) {
    bool wanted = false;
    for (int set = 0; set < sums.sets; set++) {
        wanted = wanted || sums.results[set].sums != nullptr;
    }
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(sums.columns, finishing_columns)),
                      static_cast<unsigned>(sums.sets));
    return wanted ? dp_launch(queue, finish_sums, {blocks, dim3(finishing_columns, finishing_rows)},
                              sums)
                  : DP_OK;
}

dp_status dp_cuda_sum_rows(const dp_queue *queue, const dp_sum_rows_args *args) {
    const int64_t bands = dp_sum_rows_bands(args->rows, args->columns);
    unsigned across = 1;
    while (across < dp_warp / 2 && across < dp_octets(args->columns)) {
        across *= 2;
    }
    const dp_grid grid = {
        dim3(static_cast<unsigned>(dp_blocks_for(dp_octets(args->columns), across)),
             static_cast<unsigned>(bands)),
        dim3(across, dp_block_threads / across)};
    const auto kernel = args->type == DP_F32 ? sum_band<float> : sum_band<__nv_bfloat16>;
    if (bands == 1) {
        return dp_launch(queue, kernel, grid, *args);
    }
    dp_sum_rows_args first = *args;
    first.sums = static_cast<float *>(args->scratch);
    first.accumulate = false;
    DP_TRY(dp_launch(queue, kernel, grid, first));
    return dp_finish_sums(queue,
                          {first.sums, bands, args->columns, 1, {{args->sums, args->accumulate}}});
}

dp_status dp_cuda_sum_copies(const dp_queue *queue, const dp_sum_copies_args *args) {
    bool aligned = true;
    for (int32_t copy = 0; copy < args->copy_count; copy++) {
        aligned = aligned && reinterpret_cast<uintptr_t>(args->copies[copy]) % 16 == 0;
    }
    auto *kernel = args->type == DP_BF16 ? sum_copies<DP_BF16> : sum_copies<DP_F32>;
    return dp_launch(queue, kernel, dp_loop_grid(queue, dp_quads(args->count)), *args, aligned);
}
