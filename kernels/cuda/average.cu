#include "runtime/backend/kernels/average.h"

#include "kernels/cuda/elements.cuh"

#include <algorithm>

namespace {

__global__ void average(const __grid_constant__ dp_average_args args) {
    dp_await_inputs();
    if (dp_average_is_held_back(&args)) {
        return;
    }
    for (int32_t index = 0; index < args.item_count; index++) {
        const dp_average_item &item = args.items[index];
        const dp_average_action action = dp_average_action_of(&args, index);
        float *weights = args.weights + item.offset;
        float *averages = args.averages + item.average_offset;
        DP_GRID_LOOP (quad, dp_quads(item.count)) {
            const dp_quad before = dp_load_quad(averages, DP_F32, 4 * quad, item.count);
            dp_quad after = dp_load_quad(weights, DP_F32, 4 * quad, item.count);
#pragma unroll
            for (int lane = 0; lane < 4; lane++) {
                after.at[lane] =
                    dp_next_average(action, args.decay, args.rate, before.at[lane], after.at[lane]);
            }
            if (action != DP_AVERAGE_LOAD) {
                dp_store_quad(averages, DP_F32, 4 * quad, item.count, after);
            }
            if (dp_average_writes_weights(action)) {
                dp_store_quad(weights, DP_F32, 4 * quad, item.count, before);
            }
        }
    }
}

} // namespace

dp_status dp_cuda_average(const dp_queue *queue, const dp_average_args *args) {
    int64_t largest = 0;
    for (int32_t i = 0; i < args->item_count; i++) {
        largest = std::max(largest, args->items[i].count);
    }
    return dp_launch(queue, average, dp_loop_grid(queue, dp_quads(largest)), *args);
}
