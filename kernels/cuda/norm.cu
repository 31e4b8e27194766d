#include "runtime/backend/kernels/norm.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

__global__ void sum_parts(const __grid_constant__ dp_norm_args args) {
    dp_await_inputs();
    double sum = 0;
    for (int32_t i = 0; i < args.item_count; i++) {
        const dp_update_item &item = args.items[i];
        const int64_t count = args.settings[item.parameter].active ? item.count : 0;
        DP_GRID_LOOP (quad, dp_quads(count)) {
            const dp_quad values =
                dp_load_quad(args.gradients + item.gradient_offset, DP_F32, 4 * quad, count);
            for (const double value : values.at) {
                sum = fma(value, value, sum);
            }
        }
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
