#include "runtime/backend/kernels/multiply.h"

#include "kernels/cuda/elements.cuh"

namespace {

__device__ dp_quad load_factors(const dp_multiply_args &args, int64_t i) {
    const int64_t phase = i < args.period ? i : i % args.period;
    if (args.period == args.count || args.period % 4 == 0) {
        return dp_load_quad(args.b, args.type, phase, args.period);
    }
    dp_quad factors;
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        factors.at[lane] = dp_load(args.b, args.type, (phase + lane) % args.period);
    }
    return factors;
}

__global__ void multiply(const dp_multiply_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (quad, dp_quads(args.count)) {
        dp_quad values = dp_load_quad(args.a, args.type, 4 * quad, args.count);
        const dp_quad factors = load_factors(args, 4 * quad);
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            values.at[lane] *= factors.at[lane];
        }
        dp_store_quad(args.product, args.product_type, 4 * quad, args.count, values);
    }
}

} // namespace

dp_status dp_cuda_multiply_elements(const dp_queue *queue, const dp_multiply_args *args) {
    return dp_launch(queue, multiply, dp_loop_grid(queue, dp_quads(args->count)), *args);
}
