#include "runtime/backend/kernels/convert.h"

#include "kernels/cuda/elements.cuh"

#include <algorithm>

namespace {

__device__ void convert_integers(const dp_conversion &item) {
    DP_GRID_LOOP (i, item.count) {
        static_cast<int64_t *>(item.to)[i] = item.from_type == DP_I32
                                                 ? static_cast<const int32_t *>(item.from)[i]
                                                 : static_cast<const int64_t *>(item.from)[i];
    }
}

__device__ void convert_quads(const dp_conversion &item) {
    DP_GRID_LOOP (quad, dp_quads(item.count)) {
        dp_quad values = {};
        if (item.from != nullptr) {
            values = dp_load_quad(item.from, item.from_type, 4 * quad, item.count);
        }
        if (item.add) {
            dp_add_quad(values, dp_load_quad(item.to, item.to_type, 4 * quad, item.count));
        }
        dp_store_quad(item.to, item.to_type, 4 * quad, item.count, values);
    }
}

__device__ void convert_singly(const dp_conversion &item) {
    DP_GRID_LOOP (i, item.count) {
        float value = item.from != nullptr ? dp_load(item.from, item.from_type, i) : 0;
        if (item.add) {
            value += dp_load(item.to, item.to_type, i);
        }
        dp_store(item.to, item.to_type, i, value);
    }
}

// Each row of the grid takes one item.
__global__ void convert(const __grid_constant__ dp_convert_args args) {
    dp_await_inputs();
    if (args.progress != nullptr && blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0) {
        args.progress->control = args.control;
    }
    if (static_cast<int32_t>(blockIdx.y) >= args.item_count) {
        return;
    }
    const dp_conversion &item = args.items[blockIdx.y];
    if (item.to_type == DP_I64) {
        convert_integers(item);
    } else if ((reinterpret_cast<uintptr_t>(item.from) | reinterpret_cast<uintptr_t>(item.to)) %
                   16 ==
               0) {
        convert_quads(item);
    } else {
        convert_singly(item);
    }
}

} // namespace

dp_status dp_cuda_convert(const dp_queue *queue, const dp_convert_args *args) {
    int64_t largest = 0;
    for (int32_t i = 0; i < args->item_count; i++) {
        const dp_conversion &item = args->items[i];
        largest = std::max(largest, item.to_type == DP_I64 ? item.count : dp_quads(item.count));
    }
    dp_grid grid = dp_loop_grid(queue, largest);
    grid.blocks.y = static_cast<unsigned>(std::max(args->item_count, 1));
    return dp_launch(queue, convert, grid, *args);
}
