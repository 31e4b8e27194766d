#include "runtime/backend/kernels/swiglu.h"

#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/packs.cuh"

namespace {

template <typename Pack, bool Backward>
__global__ void __launch_bounds__(dp_block_threads) gate_packs(const dp_swiglu_args args) {
    const int64_t packs = args.columns / Pack::width;
    dp_await_inputs();
    DP_GRID_LOOP (i, args.rows * packs) {
        const int64_t first = i + i / packs * packs;
        const Pack gates = Pack::load(args.x, first);
        const Pack values = Pack::load(args.x, first + packs);
        const Pack dy = Backward ? Pack::load(args.dy, i) : values;
        float products[Pack::width]; // y, or the values' gradient
        float gate_gradients[Pack::width];
#pragma unroll
        for (int lane = 0; lane < Pack::width; lane++) {
            const float gate = gates[lane];
            const float sigmoid =
                Pack::type == DP_BF16 ? dp_quick_sigmoid(gate) : dp_sigmoid_of(gate);
            products[lane] = gate * sigmoid * dy[lane];
            gate_gradients[lane] = dy[lane] * values[lane] * dp_gated_slope(gate, sigmoid, 1);
        }
        if (Backward) {
            Pack::of(gate_gradients).store(args.dx, first);
            Pack::of(products).store(args.dx, first + packs);
        } else {
            Pack::of(products).store(args.y, i);
        }
    }
}

} // namespace

dp_status dp_cuda_swiglu(const dp_queue *queue, const dp_swiglu_args *args) {
    return dp_with_pack(args->type, args->columns % dp_full_width(args->type) == 0, [&](auto pack) {
        using Pack = decltype(pack);
        return dp_launch(queue,
                         args->dy != nullptr ? gate_packs<Pack, true> : gate_packs<Pack, false>,
                         dp_loop_grid(queue, args->rows * args->columns / Pack::width), *args);
    });
}
