#include "runtime/backend/kernels/convert.h"

#include "kernels/cuda/elements.cuh"

#include <algorithm>

namespace {

__device__ void convert_integers(const dp_conversion &item) {
    DP_GRID_LOOP (i, item.count) {
        static_cast<int64_t *>(item.to)[i] = dp_load_integer(item.from, item.from_type, i);
    }
}

// Four at a time where both ends are aligned for it, and the rest singly.
__device__ void convert_bytes(const dp_conversion &item) {
    const bool aligned = reinterpret_cast<uintptr_t>(item.from) % sizeof(uchar4) == 0 &&
                         reinterpret_cast<uintptr_t>(item.to) % sizeof(float4) == 0;
    const int64_t quads = aligned ? item.count / 4 : 0;
    DP_GRID_LOOP (quad, quads) {
        const uchar4 bytes = static_cast<const uchar4 *>(item.from)[quad];
        const dp_quad values = {{static_cast<float>(bytes.x), static_cast<float>(bytes.y),
                                 static_cast<float>(bytes.z), static_cast<float>(bytes.w)}};
        dp_store_quad(item.to, item.to_type, 4 * quad, item.count, values);
    }
    DP_GRID_LOOP (rest, item.count - 4 * quads) {
        const int64_t i = 4 * quads + rest;
        dp_store(item.to, item.to_type, i, static_cast<const uint8_t *>(item.from)[i]);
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

__host__ __device__ bool takes_quads(const dp_conversion &item) {
    const uintptr_t ends =
        reinterpret_cast<uintptr_t>(item.from) | reinterpret_cast<uintptr_t>(item.to);
    return ends % 16 == 0;
}

__device__ void convert_item(const dp_conversion &item) {
    if (item.to_type == DP_I64) {
        convert_integers(item);
    } else if (item.from_type == DP_U8 && item.from != nullptr) {
        convert_bytes(item);
    } else if (takes_quads(item)) {
        convert_quads(item);
    } else {
        convert_singly(item);
    }
}

// The block that finishes last raises the flag. The count wraps to zero with it.
__device__ void set_done_flag(const dp_done_flag &done_flag, int32_t value) {
    __syncthreads();
    if (threadIdx.x != 0) {
        return;
    }
    const unsigned last = gridDim.x * gridDim.y - 1;
    if (last > 0) {
        __threadfence();
        if (atomicInc(done_flag.finished_blocks, last) != last) {
            return;
        }
    }
    __threadfence_system();
    *static_cast<volatile int32_t *>(done_flag.flag) = value;
}

// Each row of the grid takes one item.
__global__ void convert(const __grid_constant__ dp_convert_args args) {
    dp_await_inputs();
    if (args.progress != nullptr && blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0) {
        args.progress->control = args.control;
    }
    const bool sets_flag = args.done_flag.flag != nullptr;
    const int32_t value = sets_flag ? dp_done_value(&args.done_flag) : 0;
    if (static_cast<int32_t>(blockIdx.y) < args.item_count) {
        convert_item(args.items[blockIdx.y]);
    }
    if (sets_flag) {
        set_done_flag(args.done_flag, value);
    }
}

// Having few arguments and branches, this is done 0.3 µs sooner.
__global__ void copy_quads(const float4 *from, float4 *to, int64_t quads) {
    dp_await_inputs();
    DP_GRID_LOOP (i, quads) {
        to[i] = from[i];
    }
}

bool is_plain_copy(const dp_convert_args &args) {
    const dp_conversion &item = args.items[0];
    return args.item_count == 1 && args.progress == nullptr && args.done_flag.flag == nullptr &&
           item.from != nullptr && item.from_type == DP_F32 && item.to_type == DP_F32 &&
           !item.add && item.count % 4 == 0 && takes_quads(item);
}

} // namespace

dp_status dp_cuda_convert(const dp_queue *queue, const dp_convert_args *args) {
    int64_t largest = 0;
    for (int32_t i = 0; i < args->item_count; i++) {
        const dp_conversion &item = args->items[i];
        largest = std::max(largest, item.to_type == DP_I64 ? item.count : dp_quads(item.count));
    }
    dp_grid grid = dp_loop_grid(queue, largest);
    if (args->recorded && is_plain_copy(*args)) {
        return dp_launch(queue, copy_quads, grid, static_cast<const float4 *>(args->items[0].from),
                         static_cast<float4 *>(args->items[0].to), largest);
    }
    grid.blocks.y = static_cast<unsigned>(std::max(args->item_count, 1));
    return dp_launch(queue, convert, grid, *args);
}
