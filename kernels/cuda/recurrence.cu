#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/elements.cuh"

#include "runtime/backend/kernels/cell.h"

namespace {

constexpr int warp_lanes = 32;

// A warp moves each line.
template <typename Word>
__global__ void move_lines(const __grid_constant__ dp_reorder_steps_args args) {
    dp_await_inputs();
    const int64_t words = args.line_bytes / int64_t{sizeof(Word)};
    DP_GRID_LOOP (thread, args.rows * args.steps * warp_lanes) {
        const dp_line_move move = dp_move_of_line(&args, thread / warp_lanes);
        const Word *from = reinterpret_cast<const Word *>(move.from);
        for (int64_t i = thread % warp_lanes; i < words; i += warp_lanes) {
            reinterpret_cast<Word *>(move.to)[i] = from != nullptr ? from[i] : Word{};
        }
    }
}

// `index` counts over [rows, hidden].
__device__ dp_unit unit_at(const dp_cell_step_args &args, int64_t index) {
    const dp_recurrence_args &layer = args.layer;
    const int64_t row = index / layer.hidden;
    return {layer.cell, layer.type,           args.step,
            row,        index % layer.hidden, dp_length_of(&layer, row)};
}

__global__ void forward_units(const __grid_constant__ dp_cell_step_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.layer.rows * args.layer.hidden) {
        dp_cell_forward_unit(&args, unit_at(args, i));
    }
}

__global__ void backward_units(const __grid_constant__ dp_cell_step_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.layer.rows * args.layer.hidden) {
        dp_cell_backward_unit(&args, unit_at(args, i));
    }
}

dp_grid unit_grid(const dp_queue *queue, const dp_cell_step_args *args) {
    return dp_loop_grid(queue, args->layer.rows * args->layer.hidden);
}

} // namespace

dp_status dp_cuda_reorder_steps(const dp_queue *queue, const dp_reorder_steps_args *args) {
    const bool wide = args->line_bytes % int64_t{sizeof(uint4)} == 0;
    return dp_launch(queue, wide ? move_lines<uint4> : move_lines<uint16_t>,
                     dp_loop_grid(queue, args->rows * args->steps * warp_lanes), *args);
}

dp_status dp_cuda_cell_forward(const dp_queue *queue, const dp_cell_step_args *args) {
    return dp_launch(queue, forward_units, unit_grid(queue, args), *args);
}

dp_status dp_cuda_cell_backward(const dp_queue *queue, const dp_cell_step_args *args) {
    return dp_launch(queue, backward_units, unit_grid(queue, args), *args);
}
