// Chooses the tiles of a recurrent layer's steps, and launches them.
#include "kernels/cuda/hopper/recurrence.h"

#include "kernels/cuda/hopper/product.cuh"
#include "kernels/cuda/hopper/recurrent_step.cuh"

#include <algorithm>
#include <cmath>

namespace dp_hopper {
namespace {

constexpr int most_stages = 16;
constexpr int ring_bytes = 113 * 1024 - most_stages * barrier_bytes; // so that two blocks fit

template <bool Backward> int64_t terms_of(const dp_recurrence_args &args) {
    return Backward ? dp_wide(&args) : args.hidden;
}

template <bool Backward> dim3 blocks_of(const dp_recurrence_args &args, const step_tiling &tiles) {
    return {static_cast<unsigned>(tiles.slices),
            static_cast<unsigned>(dp_blocks_for(args.hidden, step_shape<Backward>::units)),
            static_cast<unsigned>(dp_blocks_for(args.rows, tiles.rows))};
}

template <bool Backward>
step_tiling cut_step(const dp_recurrence_args &args, int rows, int slices) {
    const int64_t boxes = dp_blocks_for(terms_of<Backward>(args), box_side);
    step_tiling tiles = {rows, slices, static_cast<int>(dp_blocks_for(rows, slices)),
                         static_cast<int>(dp_blocks_for(boxes, slices)), 0};
    tiles.stages = std::min({tiles.slice_boxes, ring_bytes / tiles.stage_bytes(), most_stages});
    return tiles;
}

// In µs, less a constant; fitted to an H200.
template <bool Backward>
double step_time(const dp_queue *queue, const dp_recurrence_args &args, const step_tiling &tiles) {
    const int64_t passes = dp_blocks_for(tiles.own_rows, step_shape<Backward>::pass_rows);
    if (passes > most_cells) {
        return INFINITY;
    }
    const dim3 blocks = blocks_of<Backward>(args, tiles);
    const int64_t count = int64_t{blocks.x} * blocks.y * blocks.z;
    // A cluster must lie within one group of multiprocessors, so large ones leave some unused.
    const int64_t usable = queue->processors - (tiles.slices > 2 ? queue->processors / 11 : 0);
    const double loading = 0.5 + 1.2e-5 * tiles.slice_boxes * tiles.stage_bytes();
    const int64_t cells = dp_blocks_for(count, 2 * usable) * std::max<int64_t>(passes, least_cells);
    return static_cast<double>(dp_blocks_for(count, usable)) * loading +
           static_cast<double>(cells) + (tiles.slices > 1 ? 1.1 : 0);
}

template <bool Backward>
step_tiling choose_tiles(const dp_queue *queue, const dp_recurrence_args &args) {
    step_tiling best = cut_step<Backward>(args, step_row_unit, 1);
    for (int rows = step_row_unit; rows <= most_step_rows; rows += step_row_unit) {
        for (int slices = 1; slices <= step_shape<Backward>::most_slices; slices++) {
            const step_tiling tiles = cut_step<Backward>(args, rows, slices);
            if (step_time<Backward>(queue, args, tiles) < step_time<Backward>(queue, args, best)) {
                best = tiles;
            }
        }
    }
    return best;
}

template <bool Backward> dp_status map_operands(step_job *job) {
    const dp_recurrence_args &args = job->args;
    const void *weights = args.parameters[DP_WEIGHT_HH];
    const int64_t hidden = args.hidden;
    DP_TRY(map_array(Backward ? args.drecurrent : args.h,
                     {terms_of<Backward>(args), args.rows, args.steps, 1},
                     {box_side, job->tiles.rows, 1, 1}, &job->states));
    if (Backward) {
        return map_array(weights, {hidden, dp_wide(&args), 1, 1}, {box_side, box_side, 1, 1},
                         &job->weights);
    }
    // A GRU's fourth gate lies outside the map, and so arrives as zeros.
    return map_array(weights, {hidden, dp_gate_count(args.cell), hidden, 1},
                     {box_side, DP_CELL_SLOTS, step_shape<false>::units, 1}, &job->weights,
                     {hidden * hidden, hidden, dp_wide(&args) * hidden});
}

template <bool Backward>
dp_status run_steps(const dp_queue *queue, const dp_recurrence_args *args) {
    step_job job = {{}, {}, *args, choose_tiles<Backward>(queue, *args), 0, 0, false};
    DP_TRY(map_operands<Backward>(&job));
    const auto kernel = args->cell == DP_CELL_LSTM ? recurrent_step<DP_CELL_LSTM, Backward>
                                                   : recurrent_step<DP_CELL_GRU, Backward>;
    const dp_grid grid = {
        blocks_of<Backward>(*args, job.tiles), dim3(step_threads),
        static_cast<size_t>(job.tiles.barriers_start() + job.tiles.stages * barrier_bytes),
        static_cast<unsigned>(job.tiles.slices)};
    const auto boxes = static_cast<int>(dp_blocks_for(terms_of<Backward>(*args), box_side));
    for (int64_t i = 0; i < args->steps; i++) {
        job.step = static_cast<int>(Backward ? args->steps - 1 - i : i);
        job.boxes = Backward && i == 0 ? 0 : boxes; // no later step has a gradient to give
        job.weights_ready = i > 0;
        DP_TRY(dp_launch(queue, kernel, grid, job));
    }
    return DP_OK;
}

dp_status prepare(const dp_queue * /*queue*/, const dp_recurrence_args * /*args*/,
                  dp_recurrence_needs *needs) {
    *needs = {0, 0};
    return DP_OK;
}

constexpr dp_recurrence_route route = {false, prepare, run_steps<false>, run_steps<true>};

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

// A narrower layer's backward is faster in small/recurrence.cu. The other bounds are the largest
// steps at which this was timed to beat cuDNN.
const dp_recurrence_route *dp_hopper_recurrence_route(const dp_queue *queue,
                                                      const dp_recurrence_args *args) {
    constexpr int64_t narrow = 256;
    if (!queue->hopper_code || args->type != DP_BF16 || args->hidden % 8 != 0 ||
        args->hidden <= narrow || args->rows == 0) {
        return nullptr;
    }
    const int64_t most_units = int64_t{queue->processors} << 11;
    const int64_t most_products = int64_t{queue->processors} << 21; // of one gate
    const int64_t units = std::max<int64_t>(args->rows, box_side) * args->hidden;
    return units <= most_units && units * args->hidden <= most_products ? &route : nullptr;
}
