#include "runtime/backend/kernels/activation.h"

#include "kernels/cuda/elements.cuh"

namespace {

__global__ void forward(const dp_activation_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (quad, dp_quads(args.count)) {
        dp_quad values = dp_load_quad(args.at, args.type, 4 * quad, args.count);
#pragma unroll
        for (float &value : values.at) {
            value = dp_activate(args.function, value);
        }
        dp_store_quad(args.result, args.type, 4 * quad, args.count, values);
    }
}

__global__ void backward(const dp_activation_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (quad, dp_quads(args.count)) {
        const dp_quad points = dp_load_quad(args.at, args.type, 4 * quad, args.count);
        dp_quad values = dp_load_quad(args.dy, args.type, 4 * quad, args.count);
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            values.at[lane] =
                dp_activation_gradient(args.function, points.at[lane], values.at[lane]);
        }
        dp_store_quad(args.result, args.type, 4 * quad, args.count, values);
    }
}

} // namespace

dp_status dp_cuda_activation_forward(const dp_queue *queue, const dp_activation_args *args) {
    return dp_launch(queue, forward, dp_loop_grid(queue, dp_quads(args->count)), *args);
}

dp_status dp_cuda_activation_backward(const dp_queue *queue, const dp_activation_args *args) {
    return dp_launch(queue, backward, dp_loop_grid(queue, dp_quads(args->count)), *args);
}
