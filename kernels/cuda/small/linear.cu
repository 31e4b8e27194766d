// Chooses the tile for a small product, and decides whether a product is small.
#include "kernels/cuda/small/linear.h"

#include "kernels/cuda/small/product.cuh"

#include <algorithm>

namespace dp_small {
namespace {

// The chunks in flight and the resident blocks are as many as the registers hold.
template <typename Epilogue> struct tilings {
    static constexpr bool forward = Epilogue::b_in_rows;
    static constexpr bool input_gradient = Epilogue::a_in_rows && !forward;
    static constexpr bool fp32 = sizeof(typename Epilogue::element) == 4;

    using shallow = tiling<32, 32, 16, 16, 2, 1, 4>;
    using small = tiling<16, 16, 16, 16, 8, forward ? 4 : 2, 2>;
    using medium = tiling<32, 32, 32, 32, 8, forward && fp32 ? 4 : 2, input_gradient ? 2 : 1>;
    using large = tiling<64, 64, 32, 64, 4, fp32 ? 2 : 1, 1>;
};

template <typename Tile> int64_t tile_count(const product &operands) {
    return dp_blocks_for(operands.a.lines, Tile::rows) *
           dp_blocks_for(operands.b.lines, Tile::columns);
}

// Calls `use` with the smallest tile that gives a multiprocessor about one block. A short sum has
// too few terms for eight slices. The rarer epilogues do with two tiles, to save compiling.
template <typename Epilogue, typename Use>
auto with_tile(const dp_queue *queue, const product &operands, Use use) {
    using tiles = tilings<Epilogue>;
    constexpr bool all_tiles = !takes_any_activation<Epilogue>;
    if constexpr (all_tiles) {
        if (operands.a.terms <= tiles::shallow::slices * chunk_terms<typename Epilogue::element>) {
            return use(typename tiles::shallow{});
        }
    }
    if (tile_count<typename tiles::small>(operands) <= queue->processors) {
        return use(typename tiles::small{});
    }
    if constexpr (all_tiles) {
        if (tile_count<typename tiles::medium>(operands) > 2 * queue->processors) {
            return use(typename tiles::large{});
        }
    }
    return use(typename tiles::medium{});
}

// Times are in microseconds, fitted to an H100. A block costs a fixed time and that of its loads.
template <typename Tile, typename Epilogue>
double expected_time(const dp_queue *queue, const product &operands) {
    const double fixed = Tile::rows > 32 ? 2.0 : 1.3;
    const double elements_per_microsecond = tilings<Epilogue>::fp32 ? 17500 : 25000;
    const double loaded = static_cast<double>(Tile::rows + Tile::columns) * operands.a.terms;
    const int side_by_side = Tile::slices == 2 ? Tile::resident : 1;
    const int64_t waves =
        dp_blocks_for(tile_count<Tile>(operands), int64_t{queue->processors} * side_by_side);
    return static_cast<double>(waves) * (fixed + loaded / elements_per_microsecond);
}

// Unaligned rows slow cuBLASLt more than they slow these kernels, and it does not split their sums
// among blocks.
template <typename Epilogue> double library_time(const product &operands, int other_kernels) {
    const double aligned = tilings<Epilogue>::fp32 ? 6.0 : 3.3;
    const double unaligned = std::max(2.5, 0.008 * operands.a.terms);
    return aligned + (rows_align<Epilogue>(operands, 16) ? 0 : unaligned) + 1.5 * other_kernels;
}

// `other_kernels` counts those that would follow cuBLASLt's, whose work the epilogue does.
template <typename Epilogue>
bool is_faster(const dp_queue *queue, const product &operands, int other_kernels) {
    const double time = with_tile<Epilogue>(queue, operands, [&](auto tile) {
        return expected_time<decltype(tile), Epilogue>(queue, operands);
    });
    return rows_align<Epilogue>(operands, 4) &&
           time <= library_time<Epilogue>(operands, other_kernels);
}

// The kernels have 32-bit indices.
template <template <typename> class Epilogue>
bool accepts(const dp_queue *queue, const dp_linear_args &args, const product &operands,
             int other_kernels) {
    if (queue->code_level < 80 || std::min({args.rows, args.in, args.out}) < 1 ||
        std::max({args.rows * args.in, args.rows * args.out, args.in * args.out}) > INT32_MAX) {
        return false;
    }
    if (args.type == DP_BF16) {
        return is_faster<Epilogue<__nv_bfloat16>>(queue, operands, other_kernels);
    }
    return queue->tf32 && is_faster<Epilogue<float>>(queue, operands, other_kernels);
}

template <template <typename> class Epilogue>
dp_status run(const dp_queue *queue, const dp_linear_args &args, const product &operands) {
    const auto launch = [&](auto epilogue) {
        return with_tile<decltype(epilogue)>(queue, operands, [&](auto tile) {
            return launch_product<decltype(tile)>(queue, operands, epilogue);
        });
    };
    return args.type == DP_BF16 ? launch(Epilogue<__nv_bfloat16>(args))
                                : launch(Epilogue<float>(args));
}

matrix matrix_of(const void *data, int64_t lines, int64_t terms) {
    return {data, static_cast<int>(lines), static_cast<int>(terms)};
}

product forward_product(const dp_linear_args &args) {
    return {matrix_of(args.x, args.rows, args.in), matrix_of(args.weight, args.out, args.in),
            args.weight_ready};
}

product input_gradient_product(const dp_linear_args &args) {
    return {matrix_of(args.dy, args.rows, args.out), matrix_of(args.weight, args.in, args.out),
            args.weight_ready};
}

product weight_gradient_product(const dp_linear_args &args) {
    return {matrix_of(args.dy, args.out, args.rows), matrix_of(args.x, args.in, args.rows),
            args.x_ready};
}

} // namespace
} // namespace dp_small

using namespace dp_small;

bool dp_small_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args) {
    return dp_linear_needs_any_activation(args)
               ? accepts<activating_epilogue>(queue, *args, forward_product(*args), 1)
               : accepts<forward_epilogue>(queue, *args, forward_product(*args), 0);
}

dp_status dp_small_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    return dp_linear_needs_any_activation(args)
               ? run<activating_epilogue>(queue, *args, forward_product(*args))
               : run<forward_epilogue>(queue, *args, forward_product(*args));
}

bool dp_small_linear_input_gradient_accepts(const dp_queue *queue, const dp_linear_args *args) {
    const product operands = input_gradient_product(*args);
    if (args->dx_sums.sums != nullptr) {
        return false;
    }
    return dp_linear_needs_any_activation(args)
               ? accepts<differentiating_epilogue>(queue, *args, operands, 1)
               : accepts<input_gradient_epilogue>(queue, *args, operands,
                                                  args->activation == DP_RELU ? 1 : 0);
}

dp_status dp_small_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    return dp_linear_needs_any_activation(args)
               ? run<differentiating_epilogue>(queue, *args, input_gradient_product(*args))
               : run<input_gradient_epilogue>(queue, *args, input_gradient_product(*args));
}

// A bias is taken for granted, since the choice is also made before the bias is fused.
bool dp_small_linear_weight_gradient_accepts(const dp_queue *queue, const dp_linear_args *args) {
    return accepts<weight_gradient_epilogue>(queue, *args, weight_gradient_product(*args),
                                             args->weight_update != nullptr ? 3 : 1);
}

dp_status dp_small_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    return run<weight_gradient_epilogue>(queue, *args, weight_gradient_product(*args));
}
