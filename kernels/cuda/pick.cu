#include "runtime/backend/kernels/pick.h"

#include "kernels/cuda/launch.cuh"

namespace {

template <typename Unit> __device__ void pick_in_units(const dp_pick_args &args) {
    const int64_t width = args.row_bytes / int64_t{sizeof(Unit)};
    DP_GRID_LOOP (i, args.rows * width) {
        const int64_t row = i / width;
        const Unit *from = static_cast<const Unit *>(args.from) + args.indices[row] * width;
        // Streamed, so that rows that are read once an epoch do not push the model out of L2.
        static_cast<Unit *>(args.to)[i] = __ldcs(from + (i - row * width));
    }
}

// One kernel for every row size, so that one launch loads all that a loader will need.
__global__ void pick(const __grid_constant__ dp_pick_args args) {
    dp_await_inputs();
    if (args.row_bytes % sizeof(uint4) == 0) {
        pick_in_units<uint4>(args);
    } else if (args.row_bytes % sizeof(uint32_t) == 0) {
        pick_in_units<uint32_t>(args);
    } else if (args.row_bytes % sizeof(uint16_t) == 0) {
        pick_in_units<uint16_t>(args);
    } else {
        pick_in_units<uint8_t>(args);
    }
}

} // namespace

dp_status dp_cuda_pick(const dp_queue *queue, const dp_pick_args *args) {
    const int64_t units = dp_blocks_for(args->rows * args->row_bytes, sizeof(uint4));
    return dp_launch(queue, pick, dp_loop_grid(queue, units), *args);
}
