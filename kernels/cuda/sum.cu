#include "runtime/backend/kernels/sum.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

__global__ void add_quads(const dp_add_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (quad, dp_quads(args.count)) {
        const int64_t i = 4 * quad;
        dp_quad sum = dp_load_quad(args.a, args.type, i, args.count);
        const int64_t phase = i < args.period ? i : i % args.period;
        dp_add_quad(sum, dp_load_quad(args.b, args.type, phase, args.period));
        dp_store_quad(args.sum, args.type, i, args.count, sum);
    }
}

__global__ void add_singly(const dp_add_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        const float sum =
            dp_load(args.a, args.type, i) + dp_load(args.b, args.type, i % args.period);
        dp_store(args.sum, args.type, i, sum);
    }
}

constexpr int band_warps = 16;

// Each block sums 32 columns of one band of rows, into that band's row of `sums`.
__global__ void sum_band(const dp_sum_rows_args args) {
    __shared__ float partial[band_warps][dp_warp];
    dp_await_inputs();
    const int64_t column = int64_t{blockIdx.x} * dp_warp + threadIdx.x;
    const int64_t end = column < args.columns ? args.rows * (blockIdx.y + 1) / gridDim.y : 0;
    float sum = 0;
#pragma unroll 8
    for (int64_t row = args.rows * blockIdx.y / gridDim.y + threadIdx.y; row < end;
         row += band_warps) {
        sum += dp_load(args.matrix, args.type, row * args.columns + column);
    }
    partial[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y == 0 && column < args.columns) {
        for (int warp = 1; warp < band_warps; warp++) {
            sum += partial[warp][threadIdx.x];
        }
        float *result = args.sums + blockIdx.y * args.columns + column;
        *result = sum + (args.accumulate ? *result : 0);
    }
}

dp_status sum_bands(const dp_queue *queue, const dp_sum_rows_args &args, int64_t bands) {
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(args.columns, dp_warp)),
                      static_cast<unsigned>(bands));
    return dp_launch(queue, sum_band, {blocks, dim3(dp_warp, band_warps)}, args);
}

__global__ void sum_copies(const __grid_constant__ dp_sum_copies_args args, bool aligned) {
    dp_await_inputs();
    const int64_t quads = aligned ? args.count / 4 : 0;
    DP_GRID_LOOP (quad, quads) {
        dp_quad sum = dp_load_quad(args.copies[0], DP_F32, 4 * quad, args.count);
        for (int copy = 1; copy < args.copy_count; copy++) {
            dp_add_quad(sum, dp_load_quad(args.copies[copy], DP_F32, 4 * quad, args.count));
        }
        for (int copy = 0; copy < args.copy_count; copy++) {
            dp_store_quad(args.copies[copy], DP_F32, 4 * quad, args.count, sum);
        }
    }
    DP_GRID_LOOP (rest, args.count - 4 * quads) {
        const int64_t i = 4 * quads + rest;
        float sum = args.copies[0][i];
        for (int copy = 1; copy < args.copy_count; copy++) {
            sum += args.copies[copy][i];
        }
        for (int copy = 0; copy < args.copy_count; copy++) {
            args.copies[copy][i] = sum;
        }
    }
}

} // namespace

dp_status dp_cuda_add(const dp_queue *queue, const dp_add_args *args) {
    if (args->period == args->count || args->period % 4 == 0) {
        return dp_launch(queue, add_quads, dp_loop_grid(queue, dp_quads(args->count)), *args);
    }
    return dp_launch(queue, add_singly, dp_loop_grid(queue, args->count), *args);
}

dp_status dp_cuda_sum_rows(const dp_queue *queue, const dp_sum_rows_args *args) {
    const int64_t bands = dp_sum_rows_bands(args->rows);
    if (bands == 1) {
        return sum_bands(queue, *args, 1);
    }
    dp_sum_rows_args first = *args;
    first.sums = static_cast<float *>(args->scratch);
    first.accumulate = false;
    DP_TRY(sum_bands(queue, first, bands));
    dp_sum_rows_args second = *args;
    second.type = DP_F32;
    second.matrix = args->scratch;
    second.rows = bands;
    return sum_bands(queue, second, 1);
}

dp_status dp_cuda_sum_copies(const dp_queue *queue, const dp_sum_copies_args *args) {
    bool aligned = true;
    for (int32_t copy = 0; copy < args->copy_count; copy++) {
        aligned = aligned && reinterpret_cast<uintptr_t>(args->copies[copy]) % 16 == 0;
    }
    return dp_launch(queue, sum_copies, dp_loop_grid(queue, dp_quads(args->count)), *args, aligned);
}
