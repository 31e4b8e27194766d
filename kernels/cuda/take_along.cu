#include "runtime/backend/kernels/take_along.h"

#include "kernels/cuda/launch.cuh"

namespace {

__global__ void take(const __grid_constant__ dp_take_along_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.outer * args.taken * args.inner) {
        dp_take_element(&args, i);
    }
}

__global__ void clear(float *values, int64_t count) {
    dp_await_inputs();
    DP_GRID_LOOP (i, count) {
        values[i] = 0;
    }
}

__global__ void give_back(const __grid_constant__ dp_take_along_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.outer * args.inner) {
        dp_return_line(&args, i);
    }
}

} // namespace

dp_status dp_cuda_take_along_forward(const dp_queue *queue, const dp_take_along_args *args) {
    return dp_launch(queue, take, dp_loop_grid(queue, args->outer * args->taken * args->inner),
                     *args);
}

dp_status dp_cuda_take_along_backward(const dp_queue *queue, const dp_take_along_args *args) {
    const int64_t lines = args->outer * args->inner;
    DP_TRY(dp_launch(queue, clear, dp_loop_grid(queue, lines * args->size), args->dx,
                     lines * args->size));
    return dp_launch(queue, give_back, dp_loop_grid(queue, lines), *args);
}
