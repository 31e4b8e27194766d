// Each step is a small product that ends in the cell. Its blocks load their weights while the step
// before is still running, from a copy that has the terms of each result side by side.
#include "kernels/cuda/small/recurrence.h"

#include "kernels/cuda/small/product.cuh"
#include "kernels/cuda/unit_work.cuh"

namespace dp_small {
namespace {

template <typename T, dp_cell Cell, typename Tiles> struct step_kind {
    using tiles = Tiles;
    using element = T;
    static constexpr dp_cell cell = Cell;
    static constexpr bool a_in_rows = true;
    static constexpr bool b_in_rows = true;
};

// Each has 512 units, so 128 rows of width 512 give each of an H100's multiprocessors one tile.
struct spread_tiles {
    using forward = tiling<32, 16 * DP_CELL_SLOTS, 32, 32, 4, 4, 1>;
    using backward = tiling<16, 32, 16, 32, 8, 4, 1>;
};

// With these a multiprocessor takes twice as many units at once.
struct packed_tiles {
    using forward = tiling<32, 16 * DP_CELL_SLOTS, 32, 32, 4, 1, 2>;
    using backward = tiling<32, 32, 32, 32, 8, 4, 1>;
};

// Forward's copy is [hidden, DP_CELL_SLOTS, hidden], so that a tile has all the gates of its units.
// Backward's is the transpose, [hidden, wide].
template <typename T>
__global__ void arrange_weights(const __grid_constant__ dp_recurrence_args args, bool backward) {
    dp_await_inputs();
    const int hidden = static_cast<int>(args.hidden);
    const int wide = static_cast<int>(dp_wide(&args));
    const int pitch = backward ? wide : DP_CELL_SLOTS * hidden;
    const T *weights = static_cast<const T *>(args.parameters[DP_WEIGHT_HH]);
    DP_GRID_LOOP (i, int64_t{hidden} * pitch) {
        const int unit = static_cast<int>(i) / pitch;
        const int rest = static_cast<int>(i) % pitch;
        const int from = backward ? rest * hidden + unit
                                  : (rest / hidden * hidden + unit) * hidden + rest % hidden;
        static_cast<T *>(args.scratch)[i] = rest < wide ? weights[from] : T{0.0F};
    }
}

// The units that one thread finishes, each of which has `Width` neighbouring sums.
template <typename Tile, typename Kind, int Width> struct thread_units {
    static constexpr int across = Tile::columns / Width;
    static constexpr int pass_rows = Tile::threads / across;
    static constexpr int passes = Tile::rows / pass_rows;
    static_assert(passes * pass_rows == Tile::rows && pass_rows * across == Tile::threads);

    const dp_recurrence_args &args;
    int step;

    static __device__ __forceinline__ int tile_row(int pass) {
        return pass * pass_rows + thread_index() / across;
    }

    static __device__ __forceinline__ int row(int pass) {
        return block_row() * Tile::rows + tile_row(pass);
    }

    static __device__ __forceinline__ int unit() {
        return block_column() * across + thread_index() % across;
    }

    __device__ __forceinline__ bool exists(int pass) const {
        return row(pass) < args.rows && unit() < args.hidden;
    }

    // One that does not exist loads the first unit, since a branch would make the loads take turns.
    __device__ __forceinline__ dp_unit at(int pass) const {
        const int own_row = exists(pass) ? row(pass) : 0;
        return {Kind::cell,
                sizeof(typename Kind::element) == 4 ? DP_F32 : DP_BF16,
                step,
                own_row,
                exists(pass) ? unit() : 0,
                dp_length_of(&args, own_row)};
    }

    static __device__ __forceinline__ packet<float, Width> sums(const float *shared, int pass) {
        return sum_slices<product_layout<Tile, Kind, true>, Width>(shared, tile_row(pass),
                                                                   thread_index() % across * Width);
    }
};

template <typename Kind, bool Backward> struct step_shape {
    using tile =
        std::conditional_t<Backward, typename Kind::tiles::backward, typename Kind::tiles::forward>;
    using layout = product_layout<tile, Kind, true>;
    using units = thread_units<tile, Kind, Backward ? 1 : DP_CELL_SLOTS>;
};

template <typename Kind, bool Backward>
__global__ void __launch_bounds__(step_shape<Kind, Backward>::tile::threads,
                                  step_shape<Kind, Backward>::tile::resident)
    step_kernel(const __grid_constant__ product operands,
                const __grid_constant__ dp_recurrence_args args, int step) {
#if __CUDA_ARCH__ >= 800
    using shape = step_shape<Kind, Backward>;
    constexpr int passes = shape::units::passes;
    extern __shared__ __align__(16) float shared[];
    warp_product<typename shape::layout> warp(operands);
    start_operands(warp, operands);
    const typename shape::units units = {args, step};
    dp_unit places[passes];
    dp_unit_work<Backward> work[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        places[pass] = units.at(pass);
    }
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        work[pass].load(&args, places[pass]);
    }
    multiply_tile(warp, shared);
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const auto sums = units.sums(shared, pass);
        if (units.exists(pass)) {
            work[pass].finish(&args, places[pass], sums.at);
        }
    }
#endif
}

// Backward's first step has no product, and so no terms.
template <typename Kind, bool Backward>
product operands_of(const dp_recurrence_args &args, int64_t step, bool is_first) {
    using T = typename Kind::element;
    const int rows = static_cast<int>(args.rows);
    const int hidden = static_cast<int>(args.hidden);
    if (!Backward) {
        return {{static_cast<const T *>(args.h) + step * rows * hidden, rows, hidden},
                {args.scratch, DP_CELL_SLOTS * hidden, hidden},
                !is_first};
    }
    const int terms = is_first ? 0 : dp_gate_count(Kind::cell) * hidden;
    return {{static_cast<const T *>(args.drecurrent) + (step + 1) * rows * terms, rows, terms},
            {args.scratch, hidden, terms},
            !is_first};
}

template <typename Kind, bool Backward>
dp_status run_steps(const dp_queue *queue, const dp_recurrence_args &args) {
    using shape = step_shape<Kind, Backward>;
    const dp_grid grid = {
        dim3(static_cast<unsigned>(dp_blocks_for(args.hidden, shape::units::across)),
             static_cast<unsigned>(dp_blocks_for(args.rows, shape::tile::rows))),
        dim3(shape::tile::threads), shape::layout::shared_bytes};
    DP_TRY(dp_launch(queue, arrange_weights<typename Kind::element>,
                     dp_loop_grid(queue, DP_CELL_SLOTS * args.hidden * args.hidden), args,
                     Backward));
    for (int64_t i = 0; i < args.steps; i++) {
        const int64_t step = Backward ? args.steps - 1 - i : i;
        DP_TRY(dp_launch(queue, step_kernel<Kind, Backward>, grid,
                         operands_of<Kind, Backward>(args, step, i == 0), args,
                         static_cast<int>(step)));
    }
    return DP_OK;
}

template <typename T, typename Tiles, bool Backward>
dp_status run_cell(const dp_queue *queue, const dp_recurrence_args &args) {
    return args.cell == DP_CELL_LSTM
               ? run_steps<step_kind<T, DP_CELL_LSTM, Tiles>, Backward>(queue, args)
               : run_steps<step_kind<T, DP_CELL_GRU, Tiles>, Backward>(queue, args);
}

template <typename Tiles, bool Backward>
dp_status run(const dp_queue *queue, const dp_recurrence_args *args) {
    return args->type == DP_BF16 ? run_cell<__nv_bfloat16, Tiles, Backward>(queue, *args)
                                 : run_cell<float, Tiles, Backward>(queue, *args);
}

dp_status prepare(const dp_queue * /*queue*/, const dp_recurrence_args *args,
                  dp_recurrence_needs *needs) {
    const auto weights = static_cast<size_t>(DP_CELL_SLOTS * args->hidden * args->hidden);
    *needs = {0, weights * dp_dtype_size(args->type)};
    return DP_OK;
}

template <typename Tiles>
constexpr dp_recurrence_route route = {false, prepare, run<Tiles, false>, run<Tiles, true>};

template <typename Tiles> int64_t waves_of(const dp_queue *queue, const dp_recurrence_args *args) {
    using tile = typename Tiles::backward;
    return dp_blocks_for(dp_blocks_for(args->rows, tile::rows) *
                             dp_blocks_for(args->hidden, tile::columns),
                         queue->processors);
}

} // namespace
} // namespace dp_small

using namespace dp_small;

// Every tile reads its operands anew, so where a multiprocessor's sums are longer than these
// bounds a library's larger tiles win. They also keep the kernels' indices in 32 bits.
const dp_recurrence_route *dp_small_recurrence_route(const dp_queue *queue,
                                                     const dp_recurrence_args *args) {
    constexpr int64_t most_spread_depth = 1024;
    constexpr int64_t most_packed_depth = 896;
    if (queue->code_level < 80 || (args->type != DP_BF16 && !queue->tf32) ||
        args->hidden % 8 != 0) {
        return nullptr;
    }
    if (waves_of<spread_tiles>(queue, args) <= 1) {
        return args->hidden <= most_spread_depth ? &route<spread_tiles> : nullptr;
    }
    return waves_of<packed_tiles>(queue, args) * args->hidden <= most_packed_depth
               ? &route<packed_tiles>
               : nullptr;
}
