// How LayerNorm's kernels cut a row. A thread keeps its first few pieces in registers.
#ifndef DP_KERNELS_CUDA_LAYER_NORM_CUH
#define DP_KERNELS_CUDA_LAYER_NORM_CUH

#include "kernels/cuda/dropout.cuh"
#include "kernels/cuda/rows.cuh"
#include "runtime/backend/kernels/layer_norm.h"

// An octet of one row. It has no lanes beyond the matrix's edges.
struct dp_piece {
    int64_t column;
    int64_t index;
    int lanes;
};

// `Whole` rows are of whole octets, and short enough for a team to keep.
template <typename T, bool Whole> struct dp_row_pieces {
    using element = T;
    static constexpr bool whole = Whole;
    static constexpr int kept = Whole ? 8 / sizeof(T) : 1;

    static bool suits(const dp_layer_norm_args &args, int largest_team) {
        return args.columns % dp_octet_width == 0 && team_for(args) <= largest_team;
    }

    static int64_t team_for(const dp_layer_norm_args &args) {
        return dp_blocks_for(dp_octets(args.columns), kept);
    }

    __device__ __forceinline__ static dp_piece at(const dp_layer_norm_args &args, int64_t row,
                                                  int number) {
        if constexpr (Whole) {
            const int column = static_cast<int>(number * blockDim.x + threadIdx.x) * dp_octet_width;
            const bool inside = row < args.rows && column < static_cast<int>(args.columns);
            return {column, row * args.columns + column, inside ? dp_octet_width : 0};
        }
        const int64_t column = (int64_t{number} * blockDim.x + threadIdx.x) * dp_octet_width;
        return {column, row * args.columns + column,
                row < args.rows ? dp_lanes_before(args.columns, column) : 0};
    }

    // Calls `visit` with the number of each kept piece that has lanes, and the piece.
    template <typename Visit>
    __device__ __forceinline__ static void each_kept(const dp_layer_norm_args &args, int64_t row,
                                                     Visit visit) {
#pragma unroll
        for (int number = 0; number < kept; number++) {
            const dp_piece piece = at(args, row, number);
            if (piece.lanes > 0) {
                visit(number, piece);
            }
        }
    }

    template <typename Visit>
    __device__ __forceinline__ static void each_later(const dp_layer_norm_args &args, int64_t row,
                                                      Visit visit) {
        if constexpr (!Whole) {
            for (int number = kept; at(args, row, number).lanes > 0; number++) {
                visit(at(args, row, number));
            }
        }
    }

    template <typename U = T>
    __device__ __forceinline__ static dp_packed<U> load(const void *array, int64_t index,
                                                        int lanes) {
        return Whole
                   ? *reinterpret_cast<const dp_packed<U> *>(static_cast<const U *>(array) + index)
                   : dp_load_packed<U>(array, index, lanes);
    }

    __device__ __forceinline__ static dp_octet load_vector(const float *vector, dp_piece piece,
                                                           float absent) {
        if (vector != nullptr) {
            return dp_widen(load<float>(vector, piece.column, piece.lanes));
        }
        return {{absent, absent, absent, absent, absent, absent, absent, absent}};
    }

    // Returns the values as memory holds them.
    __device__ __forceinline__ static dp_octet store(void *array, dp_piece piece,
                                                     const dp_octet &values) {
        if constexpr (Whole) {
            const dp_packed<T> packed = dp_pack<T>(values);
            *reinterpret_cast<dp_packed<T> *>(static_cast<T *>(array) + piece.index) = packed;
            return dp_widen(packed);
        }
        return dp_store_octet<T>(array, piece.index, values, piece.lanes);
    }
};

// Calls `use` with the fastest way to cut the rows.
template <typename Use>
auto dp_with_row_pieces(const dp_layer_norm_args &args, int largest_team, Use use) {
    if (args.type == DP_F32) {
        return dp_row_pieces<float, true>::suits(args, largest_team)
                   ? use(dp_row_pieces<float, true>{})
                   : use(dp_row_pieces<float, false>{});
    }
    return dp_row_pieces<__nv_bfloat16, true>::suits(args, largest_team)
               ? use(dp_row_pieces<__nv_bfloat16, true>{})
               : use(dp_row_pieces<__nv_bfloat16, false>{});
}

#endif
