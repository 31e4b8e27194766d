#include "runtime/backend/kernels/norm.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

constexpr int chunk_quads = 4; // for each thread, in flight together
constexpr int64_t chunk_elements = 4 * chunk_quads * dp_block_threads;

// The items are cut into chunks, which the blocks take in turn, so many small ones cost little.
__global__ void sum_parts(const __grid_constant__ dp_norm_args args) {
    dp_await_inputs();
    double sum = 0;
    int64_t chunk = blockIdx.x;
    for (int32_t i = 0; i < args.item_count; i++) {
        const dp_update_item &item = args.items[i];
        const int64_t chunks = dp_blocks_for(item.count, chunk_elements);
        for (; chunk < chunks; chunk += gridDim.x) {
            const bool active =
                args.settings == nullptr || args.settings[item.parameter].active != 0;
            dp_quad quads[chunk_quads];
#pragma unroll
            for (int k = 0; k < chunk_quads; k++) {
                const int64_t first =
                    chunk * chunk_elements + 4 * (k * dp_block_threads + threadIdx.x);
                quads[k] =
                    dp_load_quad(args.gradients + item.gradient_offset, DP_F32, first, item.count);
            }
#pragma unroll
            for (const dp_quad &quad : quads) {
                for (const double value : quad.at) {
                    sum = active ? fma(value, value, sum) : sum;
                }
            }
        }
        chunk -= chunks;
    }
    sum = dp_team_sum<dp_block_threads>(sum);
    if (threadIdx.x == 0) {
        args.parts[blockIdx.x] = sum + (args.first ? 0 : args.parts[blockIdx.x]);
    }
}

__global__ void total(const double *parts, float *norm) {
    dp_await_inputs();
    double sum = 0;
    for (unsigned part = threadIdx.x; part < DP_NORM_PARTS; part += dp_block_threads) {
        sum += parts[part];
    }
    sum = dp_team_sum<dp_block_threads>(sum);
    if (threadIdx.x == 0) {
        *norm = static_cast<float>(sqrt(sum));
    }
}

} // namespace

dp_status dp_cuda_gradient_norm(const dp_queue *queue, const dp_norm_args *args) {
    DP_TRY(dp_launch(queue, sum_parts, {dim3(DP_NORM_PARTS), dim3(dp_block_threads)}, *args));
    if (args->norm == nullptr) {
        return DP_OK;
    }
    return dp_launch(queue, total, {dim3(1), dim3(dp_block_threads)}, args->parts, args->norm);
}
