#include "runtime/backend/kernels/count_up.h"

#include "kernels/cuda/launch.cuh"

namespace {

__global__ void count_up(const dp_count_up_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        args.numbers[i] = args.first + i;
    }
}

} // namespace

dp_status dp_cuda_count_up(const dp_queue *queue, const dp_count_up_args *args) {
    return dp_launch(queue, count_up, dp_loop_grid(queue, args->count), *args);
}
