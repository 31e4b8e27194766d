#include "runtime/backend/kernels/layer_norm.h"

#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/dropout.cuh"
#include "kernels/cuda/rows.cuh"

namespace {

// An octet of one row. It has no lanes beyond the matrix's edges.
struct piece {
    int64_t column;
    int64_t index;
    int lanes;
};

__device__ __forceinline__ piece piece_at(const dp_layer_norm_args &args, int64_t row,
                                          int64_t column) {
    return {column, row * args.columns + column,
            row < args.rows ? dp_lanes_before(args.columns, column) : 0};
}

__device__ __forceinline__ piece head_of(const dp_layer_norm_args &args, int64_t row) {
    return piece_at(args, row, int64_t{threadIdx.x} * dp_octet_width);
}

// Visits the thread's other pieces, which only a `Long` row has.
template <bool Long, typename Visit>
__device__ __forceinline__ void each_later(const dp_layer_norm_args &args, int64_t row,
                                           Visit visit) {
    if constexpr (Long) {
        constexpr int64_t stride = dp_row_threads * dp_octet_width;
        for (int64_t column = head_of(args, row).column + stride; column < args.columns;
             column += stride) {
            visit(piece_at(args, row, column));
        }
    }
}

__device__ __forceinline__ dp_octet load_vector(const dp_layer_norm_args &args, const float *vector,
                                                int64_t column, float absent) {
    if (vector != nullptr) {
        return dp_load_octet<float>(vector, column, dp_lanes_before(args.columns, column));
    }
    return {{absent, absent, absent, absent, absent, absent, absent, absent}};
}

struct affine {
    dp_octet weight;
    dp_octet bias;
};

__device__ __forceinline__ affine load_affine(const dp_layer_norm_args &args, piece at) {
    return {load_vector(args, args.weight, at.column, 1),
            load_vector(args, args.bias, at.column, 0)};
}

// What is normalised, as memory would hold it.
template <typename T>
__device__ __forceinline__ dp_octet load_input(const dp_layer_norm_args &args, piece at) {
    const dp_packed<T> x = dp_load_packed<T>(args.x, at.index, at.lanes);
    if (args.addend == nullptr) {
        return dp_widen(x);
    }
    const dp_octet addend = dp_load_octet<T>(args.addend, at.index, at.lanes);
    dp_octet sum = dp_widen(x);
    if (args.dropout.probability > 0) {
        dp_drop(args.dropout, at.index, sum);
    }
    DP_EACH_LANE (lane) {
        sum.at[lane] += addend.at[lane];
    }
    return dp_widen(dp_pack<T>(sum));
}

template <typename T, bool Long>
__global__ void __launch_bounds__(dp_row_threads)
    forward(const __grid_constant__ dp_layer_norm_args args) {
    const int64_t row = dp_row_team::first_row();
    const piece head = head_of(args, row);
    dp_row_team team;
    dp_await_inputs();
    const affine head_map = load_affine(args, head);
    const dp_octet first = load_input<T>(args, head);
    // The mean of the distances from `centre`, and of their squares.
    const auto moments_about = [&](float centre) {
        float2 sums = {};
        const auto add = [&](const dp_octet &x, int lanes) {
            DP_EACH_LANE (lane) {
                const float distance = lane < lanes ? x.at[lane] - centre : 0;
                sums = {sums.x + distance, fmaf(distance, distance, sums.y)};
            }
        };
        add(first, head.lanes);
        each_later<Long>(args, row, [&](piece at) { add(load_input<T>(args, at), at.lanes); });
        sums = team.sum(sums.x, sums.y);
        const auto columns = static_cast<float>(args.columns);
        return float2{sums.x / columns, sums.y / columns};
    };
    // The second pass also wins back the bits that a large mean cost the first.
    const float rough = moments_about(0).x;
    const float2 moments = moments_about(rough);
    const float variance = moments.y - moments.x * moments.x;
    const dp_statistics statistics =
        dp_statistics_of(rough + moments.x, variance < 0 ? 0 : variance, args.epsilon);
    if (threadIdx.x == 0 && row < args.rows) {
        args.saved[row] = statistics;
    }
    const auto finish = [&](piece at, dp_octet x, const affine &map) {
        if (args.sum != nullptr) {
            dp_store_octet<T>(args.sum, at.index, x, at.lanes);
        }
        DP_EACH_LANE (lane) {
            x.at[lane] = fmaf(dp_standardize(statistics, x.at[lane]), map.weight.at[lane],
                              map.bias.at[lane]);
        }
        dp_store_octet<T>(args.y, at.index, x, at.lanes);
    };
    finish(head, first, head_map);
    each_later<Long>(args, row,
                     [&](piece at) { finish(at, load_input<T>(args, at), load_affine(args, at)); });
}

template <typename T> struct operands {
    dp_packed<T> x;
    dp_packed<T> dy;
    dp_packed<T> addend;
    dp_statistics statistics;
};

template <typename T>
__device__ __forceinline__ operands<T> load_operands(const dp_layer_norm_args &args, int64_t row,
                                                     piece at) {
    operands<T> loaded = {};
    if (at.lanes > 0) {
        loaded.x = dp_load_packed<T>(args.x, at.index, at.lanes);
        loaded.dy = dp_load_packed<T>(args.dy, at.index, at.lanes);
        loaded.addend = args.addend != nullptr ? dp_load_packed<T>(args.addend, at.index, at.lanes)
                                               : loaded.addend;
        loaded.statistics = args.saved[row];
    }
    return loaded;
}

// For the weight's gradient, the bias's, and the result's sums.
struct column_sums {
    dp_octet of[dp_most_sum_sets];
};

template <typename T>
__device__ __forceinline__ void add_row_terms(const operands<T> &loaded, const dp_octet &weight,
                                              float2 &sums) {
    const dp_octet x = dp_widen(loaded.x);
    const dp_octet dy = dp_widen(loaded.dy);
    DP_EACH_LANE (lane) {
        const float weighed = dy.at[lane] * weight.at[lane];
        sums = {sums.x + weighed,
                fmaf(weighed, dp_standardize(loaded.statistics, x.at[lane]), sums.y)};
    }
}

// `means` are those of the weighed dy, and of its product with the standardised x.
template <typename T>
__device__ __forceinline__ void finish_piece(const dp_layer_norm_args &args, piece at,
                                             const operands<T> &loaded, const dp_octet &weight,
                                             float2 means, column_sums &sums) {
    const dp_octet x = dp_widen(loaded.x);
    const dp_octet dy = dp_widen(loaded.dy);
    dp_octet dx = dp_widen(loaded.addend);
    DP_EACH_LANE (lane) {
        const float standard = dp_standardize(loaded.statistics, x.at[lane]);
        const float rest = fmaf(-means.y, standard, fmaf(dy.at[lane], weight.at[lane], -means.x));
        dx.at[lane] = fmaf(rest, loaded.statistics.inverse_deviation, dx.at[lane]);
        sums.of[0].at[lane] = fmaf(dy.at[lane], standard, sums.of[0].at[lane]);
        sums.of[1].at[lane] += dy.at[lane];
    }
    if (args.dx != nullptr) {
        dx = dp_store_octet<T>(args.dx, at.index, dx, at.lanes);
    }
    if (args.dropped != nullptr) {
        dp_drop(args.dropout, at.index, dx);
        dx = dp_store_octet<T>(args.dropped, at.index, dx, at.lanes);
    }
    DP_EACH_LANE (lane) {
        sums.of[2].at[lane] += dx.at[lane];
    }
}

// Where this block's partial sums start in the scratch.
__device__ __forceinline__ int64_t part_at(const dp_layer_norm_args &args, int set,
                                           int64_t column) {
    return (int64_t{gridDim.x} * set + blockIdx.x) * args.columns + column;
}

// Adds up the sums of the block's teams.
__device__ __forceinline__ void store_head_sums(const dp_layer_norm_args &args,
                                                const column_sums &sums) {
    __shared__ dp_octet staged[dp_row_threads];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    const int64_t columns = min(args.columns, int64_t{blockDim.x} * dp_octet_width);
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        staged[thread] = sums.of[set];
        __syncthreads();
        for (unsigned column = thread; column < columns; column += blockDim.x * blockDim.y) {
            float sum = 0;
            for (unsigned team = 0; team < blockDim.y; team++) {
                sum +=
                    staged[team * blockDim.x + column / dp_octet_width].at[column % dp_octet_width];
            }
            static_cast<float *>(args.scratch)[part_at(args, set, column)] = sum;
        }
        __syncthreads();
    }
}

// A long row has a block to itself, whose later pieces keep their sums in the scratch.
template <typename T>
__device__ __forceinline__ void finish_later_piece(const dp_layer_norm_args &args, int64_t row,
                                                   piece at, float2 means) {
    column_sums sums = {};
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        sums.of[set] = dp_load_octet<float>(args.scratch, part_at(args, set, at.column),
                                            row == blockIdx.x ? 0 : at.lanes);
    }
    finish_piece(args, at, load_operands<T>(args, row, at),
                 load_vector(args, args.weight, at.column, 1), means, sums);
#pragma unroll
    for (int set = 0; set < dp_most_sum_sets; set++) {
        dp_store_octet<float>(args.scratch, part_at(args, set, at.column), sums.of[set], at.lanes);
    }
}

// Few blocks take all the rows, so that there are few partial sums. Each row is loaded while the
// one before it is worked on.
template <typename T, bool Long>
__global__ void __launch_bounds__(dp_row_threads, 1)
    backward(const __grid_constant__ dp_layer_norm_args args) {
    const int64_t stride = int64_t{gridDim.x} * blockDim.y;
    int64_t row = dp_row_team::first_row();
    dp_row_team team;
    column_sums sums = {};
    dp_await_inputs();
    operands<T> next = load_operands<T>(args, row, head_of(args, row));
    const dp_octet weight = load_vector(args, args.weight, head_of(args, row).column, 1);
    for (; row - threadIdx.y < args.rows; row += stride) {
        const operands<T> loaded = next;
        next = load_operands<T>(args, row + stride, head_of(args, row + stride));
        float2 means = {};
        add_row_terms(loaded, weight, means);
        each_later<Long>(args, row, [&](piece at) {
            add_row_terms(load_operands<T>(args, row, at),
                          load_vector(args, args.weight, at.column, 1), means);
        });
        means = team.sum(means.x, means.y);
        means = {means.x / static_cast<float>(args.columns),
                 means.y / static_cast<float>(args.columns)};
        if (head_of(args, row).lanes > 0) {
            finish_piece(args, head_of(args, row), loaded, weight, means, sums);
        }
        each_later<Long>(args, row, [&](piece at) { finish_later_piece<T>(args, row, at, means); });
    }
    store_head_sums(args, sums);
}

bool is_long(const dp_layer_norm_args *args) {
    return dp_octets(args->columns) > dp_row_threads;
}

dp_grid backward_grid(const dp_queue *queue, const dp_layer_norm_args *args) {
    const dim3 block = dp_row_block(dp_octets(args->columns), dp_row_threads);
    const int64_t blocks = std::min<int64_t>(dp_blocks_for(args->rows, block.y), queue->processors);
    return {dim3(static_cast<unsigned>(blocks)), block};
}

} // namespace

dp_status dp_cuda_layer_norm_forward(const dp_queue *queue, const dp_layer_norm_args *args) {
    const auto in_fp32 = is_long(args) ? forward<float, true> : forward<float, false>;
    const auto in_bf16 =
        is_long(args) ? forward<__nv_bfloat16, true> : forward<__nv_bfloat16, false>;
    return dp_launch(queue, args->type == DP_F32 ? in_fp32 : in_bf16,
                     dp_row_grid(args->rows, dp_octets(args->columns)), *args);
}

size_t dp_cuda_layer_norm_scratch(const dp_queue *queue, const dp_layer_norm_args *args) {
    return dp_most_sum_sets * sizeof(float) * backward_grid(queue, args).blocks.x *
           static_cast<size_t>(args->columns);
}

dp_status dp_cuda_layer_norm_backward(const dp_queue *queue, const dp_layer_norm_args *args) {
    const auto in_fp32 = is_long(args) ? backward<float, true> : backward<float, false>;
    const auto in_bf16 =
        is_long(args) ? backward<__nv_bfloat16, true> : backward<__nv_bfloat16, false>;
    const dp_grid grid = backward_grid(queue, args);
    DP_TRY(dp_launch(queue, args->type == DP_F32 ? in_fp32 : in_bf16, grid, *args));
    return dp_finish_sums(queue, {static_cast<const float *>(args->scratch),
                                  grid.blocks.x,
                                  args->columns,
                                  dp_most_sum_sets,
                                  {args->dweight, args->dbias, args->result_sums}});
}
