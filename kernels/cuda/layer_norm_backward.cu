// Few blocks take all the rows. Each thread sums its own columns over its rows in registers, so the
// parameters' gradients cost no pass over memory, and leave few partial sums.
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/layer_norm.cuh"

namespace {

// With so few, each thread may have all the registers that those sums need.
constexpr int block_threads = 256;

template <typename Pieces> struct operands {
    dp_packed<typename Pieces::element> x;
    dp_packed<typename Pieces::element> dy;
};

template <typename Pieces>
__device__ __forceinline__ operands<Pieces> load_operands(const dp_layer_norm_args &args,
                                                          dp_piece piece) {
    return {Pieces::load(args.x, piece.index, piece.lanes),
            Pieces::load(args.dy, piece.index, piece.lanes)};
}

template <typename Pieces>
__device__ __forceinline__ dp_packed<typename Pieces::element>
load_addend(const dp_layer_norm_args &args, dp_piece piece) {
    return args.addend != nullptr ? Pieces::load(args.addend, piece.index, piece.lanes)
                                  : dp_packed<typename Pieces::element>{};
}

// The means are those of the weighed dy, and of its product with the standardised x.
struct row_state {
    dp_statistics statistics;
    float2 means;
};

// For the weight's gradient, the bias's, and the result's sums.
struct column_sums {
    dp_octet of[dp_most_sum_sets];
};

template <typename Pieces>
__device__ __forceinline__ void add_row_terms(const dp_layer_norm_args &args, dp_piece piece,
                                              const operands<Pieces> &loaded, row_state &row) {
    const dp_octet weight = Pieces::load_vector(args.weight, piece, 1);
    const dp_octet x = dp_widen(loaded.x);
    const dp_octet dy = dp_widen(loaded.dy);
    DP_EACH_LANE (lane) {
        const float weighed = dy.at[lane] * weight.at[lane];
        row.means = {row.means.x + weighed,
                     fmaf(weighed, dp_standardize(row.statistics, x.at[lane]), row.means.y)};
    }
}

template <typename Pieces>
__device__ __forceinline__ void finish_piece(const dp_layer_norm_args &args, dp_piece piece,
                                             const operands<Pieces> &loaded, dp_octet dx,
                                             const row_state &row, column_sums &sums) {
    const dp_octet weight = Pieces::load_vector(args.weight, piece, 1);
    const dp_octet x = dp_widen(loaded.x);
    const dp_octet dy = dp_widen(loaded.dy);
    DP_EACH_LANE (lane) {
        const float standard = dp_standardize(row.statistics, x.at[lane]);
        const float rest =
            fmaf(-row.means.y, standard, fmaf(dy.at[lane], weight.at[lane], -row.means.x));
        dx.at[lane] = fmaf(rest, row.statistics.inverse_deviation, dx.at[lane]);
        sums.of[0].at[lane] = fmaf(dy.at[lane], standard, sums.of[0].at[lane]);
        sums.of[1].at[lane] += dy.at[lane];
    }
    if (args.dx != nullptr) {
        dx = Pieces::store(args.dx, piece, dx);
    }
    if (args.dropped != nullptr) {
        dp_drop(args.dropout, piece.index, dx);
        dx = Pieces::store(args.dropped, piece, dx);
    }
    DP_EACH_LANE (lane) {
        sums.of[2].at[lane] += dx.at[lane];
    }
}

// Where this block's partial sums lie in the scratch.
__device__ __forceinline__ int64_t part_at(const dp_layer_norm_args &args, int set,
                                           int64_t column) {
    return (int64_t{gridDim.x} * set + blockIdx.x) * args.columns + column;
}

// Adds up the sums of the block's teams for their piece `number`.
__device__ __forceinline__ void store_sums(const dp_layer_norm_args &args, int number,
                                           const column_sums &sums) {
    __shared__ dp_octet staged[dp_most_sum_sets][block_threads];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    const unsigned width = blockDim.x * dp_octet_width;
    __syncthreads();
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        staged[set][thread] = sums.of[set];
    }
    __syncthreads();
    for (unsigned i = thread; i < dp_most_sum_sets * width; i += blockDim.x * blockDim.y) {
        const unsigned set = i / width;
        const unsigned place = i % width;
        float sum = 0;
        for (unsigned team = 0; team < blockDim.y; team++) {
            sum +=
                staged[set][team * blockDim.x + place / dp_octet_width].at[place % dp_octet_width];
        }
        if (number * width + place < args.columns) {
            static_cast<float *>(
                args.scratch)[part_at(args, static_cast<int>(set), number * width + place)] = sum;
        }
    }
}

// A row with later pieces has a block to itself, and those keep their sums in the scratch.
template <typename Pieces>
__device__ __forceinline__ void finish_later_piece(const dp_layer_norm_args &args, dp_piece piece,
                                                   const row_state &row, bool is_first_row) {
    column_sums sums = {};
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        sums.of[set] = dp_load_octet<float>(args.scratch, part_at(args, set, piece.column),
                                            is_first_row ? 0 : piece.lanes);
    }
    finish_piece(args, piece, load_operands<Pieces>(args, piece),
                 dp_widen(load_addend<Pieces>(args, piece)), row, sums);
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        dp_store_octet<float>(args.scratch, part_at(args, set, piece.column), sums.of[set],
                              piece.lanes);
    }
}

// Starts a later row on its way to the cache, which takes no registers.
template <typename Pieces>
__device__ __forceinline__ void prefetch_row(const dp_layer_norm_args &args, int64_t row) {
    Pieces::each_kept(args, row, [&](int, dp_piece piece) {
        for (const void *array : {args.x, args.dy, args.addend}) {
            if (array != nullptr) {
                asm volatile("prefetch.global.L2 [%0];" ::"l"(
                    static_cast<const typename Pieces::element *>(array) + piece.index));
            }
        }
    });
}

template <typename Pieces>
__global__ void __launch_bounds__(block_threads, 1)
    backward(const __grid_constant__ dp_layer_norm_args args) {
    const int64_t stride = int64_t{gridDim.x} * blockDim.y;
    const float share = 1 / static_cast<float>(args.columns);
    dp_row_team team;
    column_sums sums[Pieces::kept] = {};
    dp_await_inputs();
    for (int64_t row = dp_row_team::first_row(); row - threadIdx.y < args.rows; row += stride) {
        operands<Pieces> kept[Pieces::kept] = {};
        dp_packed<typename Pieces::element> addends[Pieces::kept] = {};
        row_state state = {args.saved[min(row, args.rows - 1)], {}};
        Pieces::each_kept(args, row, [&](int i, dp_piece piece) {
            kept[i] = load_operands<Pieces>(args, piece);
            addends[i] = load_addend<Pieces>(args, piece);
        });
        prefetch_row<Pieces>(args, row + stride);
        Pieces::each_kept(
            args, row, [&](int i, dp_piece piece) { add_row_terms(args, piece, kept[i], state); });
        Pieces::each_later(args, row, [&](dp_piece piece) {
            add_row_terms(args, piece, load_operands<Pieces>(args, piece), state);
        });
        const float2 totals = team.sum(state.means.x, state.means.y);
        state.means = {args.uncentred ? 0 : totals.x * share, totals.y * share};
        Pieces::each_kept(args, row, [&](int i, dp_piece piece) {
            finish_piece(args, piece, kept[i], dp_widen(addends[i]), state, sums[i]);
        });
        Pieces::each_later(args, row, [&](dp_piece piece) {
            finish_later_piece<Pieces>(args, piece, state, row == blockIdx.x);
        });
    }
#pragma unroll
    for (int number = 0; number < Pieces::kept; number++) {
        store_sums(args, number, sums[number]);
    }
}

dp_grid grid_for(const dp_queue *queue, const dp_layer_norm_args &args) {
    const int64_t team = dp_with_row_pieces(
        args, block_threads, [&](auto pieces) { return decltype(pieces)::team_for(args); });
    const dim3 block = dp_row_block(team, block_threads, block_threads);
    const int64_t blocks = std::min<int64_t>(dp_blocks_for(args.rows, block.y), queue->processors);
    return {dim3(static_cast<unsigned>(blocks)), block};
}

} // namespace

size_t dp_cuda_layer_norm_scratch(const dp_queue *queue, const dp_layer_norm_args *args) {
    return dp_most_sum_sets * sizeof(float) * grid_for(queue, *args).blocks.x *
           static_cast<size_t>(args->columns);
}

dp_status dp_cuda_layer_norm_backward(const dp_queue *queue, const dp_layer_norm_args *args) {
    const dp_grid grid = grid_for(queue, *args);
    DP_TRY(dp_with_row_pieces(*args, block_threads, [&](auto pieces) {
        return dp_launch(queue, backward<decltype(pieces)>, grid, *args);
    }));
    return dp_finish_sums(queue, {static_cast<const float *>(args->scratch),
                                  grid.blocks.x,
                                  args->columns,
                                  dp_most_sum_sets,
                                  {args->dweight, args->dbias, args->result_sums}});
}
