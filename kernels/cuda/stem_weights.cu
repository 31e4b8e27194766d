// The gradient of the stem's weight. Each step of depth is a row of the tile. A warp takes 8 taps,
// with a product for each input channel; where there are few taps, the warps also share out the
// rows. Every such share of every block is a part, and the parts are then added in order.
#include "kernels/cuda/stem.cuh"

#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"

using namespace dp_stem;

namespace {

constexpr int warps = dp_block_threads / warp_threads;
constexpr int warp_taps = 8;
constexpr int product_channels = 16;
constexpr int products = block_channels / product_channels;
constexpr int pieces = block_channels / 8; // of 16 bytes, in a pixel of dy
constexpr int gradient_bytes = side * side * pieces * 16;

static_assert(warps * warp_taps == most_taps);

__host__ __device__ int tap_groups(const dp_window &window) {
    return (window.down.taps * window.across.taps + warp_taps - 1) / warp_taps;
}

__host__ __device__ int shares_of(const dp_window &window) {
    return warps / tap_groups(window);
}

// Swizzled, so that eight pixels' pieces lie in different banks.
__device__ __forceinline__ int piece_offset(int pixel, int piece) {
    return (pixel * pieces + (piece ^ (pixel % 8))) * 16;
}

__device__ __forceinline__ void fetch_gradients(const dp_conv2d_args &args, dp_place tile,
                                                char *to) {
    constexpr int rows_at_once = dp_block_threads / pieces / side;
    const dp_window &window = args.shape.window;
    const int piece = static_cast<int>(threadIdx.x) % pieces;
    const int pixel = static_cast<int>(threadIdx.x) / pieces;
    const int pack = static_cast<int>(blockIdx.y) * pieces + piece;
    const int packs = args.shape.out / 8;
    const dp_patch<dp_pack_of<DP_BF16, 8>> dy(
        args.dy, window.down.out, window.across.out, packs,
        {tile.image, tile.row * side + pixel / side, tile.column * side + pixel % side, pack});
#pragma unroll
    for (int row = 0; row < side; row += rows_at_once) {
        const bool exists = pack < packs && dy.holds(row, 0);
        dp_start_copy(to + piece_offset(pixel, piece) + row * side * pieces * 16,
                      exists ? dy.address(row, 0) : args.dy, exists);
    }
}

using warp_sums = float[products][pixel_channels][4];

// `taps` is where this lane's tap lies for the first of its four pixels in the row.
__device__ __forceinline__ void add_row(const dp_conv2d_shape &shape, const char *gradients,
                                        const char *taps, warp_sums &sums) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const int column_bytes = shape.window.across.stride * pixel_bytes;
    uint2 x[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        x[i] = *reinterpret_cast<const uint2 *>(taps + (i / 2 * 8 + i % 2) * column_bytes);
    }
    uint2 b[pixel_channels];
#pragma unroll
    for (int channel = 0; channel < pixel_channels; channel++) {
        const unsigned halves = channel % 2 == 0 ? 0x5410 : 0x7632;
        b[channel] =
            channel < 2
                ? uint2{__byte_perm(x[0].x, x[1].x, halves), __byte_perm(x[2].x, x[3].x, halves)}
                : uint2{__byte_perm(x[0].y, x[1].y, halves), __byte_perm(x[2].y, x[3].y, halves)};
    }
    uint4 a[products];
#pragma unroll
    for (int i = 0; i < products; i++) {
        a[i] = dp_load_transposed(gradients +
                                  piece_offset(lane % 8 + lane / 16 * 8, 2 * i + lane / 8 % 2));
    }
#pragma unroll
    for (int channel = 0; channel < pixel_channels; channel++) {
        if (channel < shape.in) {
#pragma unroll
            for (int i = 0; i < products; i++) {
                dp_warp_multiply(sums[i][channel], a[i], b[channel]);
            }
        }
    }
}

__device__ __forceinline__ void store_part(const dp_conv2d_shape &shape, int first_tap,
                                           const warp_sums &sums, float *part) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const auto taps = static_cast<int>(dp_window_taps(shape.window));
#pragma unroll
    for (int i = 0; i < products * 4; i++) {
        const int out = static_cast<int>(blockIdx.y) * block_channels + i / 2 * 8 + lane / 4;
        const int tap = first_tap + lane % 4 * 2 + i % 2;
#pragma unroll
        for (int in = 0; in < pixel_channels; in++) {
            if (out < shape.out && tap < taps && in < shape.in) {
                part[(out * taps + tap) * shape.in + in] = sums[i / 4][in][i % 4];
            }
        }
    }
}

__global__ __launch_bounds__(dp_block_threads, resident_blocks) void sum_tiles(
    const __grid_constant__ dp_conv2d_args args, const __grid_constant__ tiling tiles) {
    const dp_window &window = args.shape.window;
    const int warp = static_cast<int>(threadIdx.x) / warp_threads;
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const int first_tap = warp % tap_groups(window) * warp_taps;
    const int share = warp / tap_groups(window);
    const int shares = shares_of(window);
    const int own_offset = gradient_bytes + tiles.tap_offset(window, first_tap + lane / 4) +
                           lane % 4 * 2 * window.across.stride * pixel_bytes;
    const auto memory_of = [&](int buffer) {
        return dp_dynamic_shared() + buffer * (gradient_bytes + tiles.input_bytes());
    };
    warp_sums sums = {};
    dp_await_inputs();
    tiles.visit(
        [&](dp_place tile, int buffer) {
            fetch_gradients(args, tile, memory_of(buffer));
            tiles.fetch_inputs(args, tile, memory_of(buffer) + gradient_bytes);
        },
        [&](dp_place, int buffer) {
            const int row_bytes = window.down.stride * tiles.columns * pixel_bytes;
            for (int row = share; share < shares && row < side; row += shares) {
                add_row(args.shape, memory_of(buffer) + row * side * pieces * 16,
                        memory_of(buffer) + own_offset + row * row_bytes, sums);
            }
        });
    if (share < shares) {
        const int64_t part = int64_t{blockIdx.x} * shares + share;
        store_part(args.shape, first_tap, sums,
                   static_cast<float *>(args.scratch) + part * dp_conv2d_weights(&args.shape));
    }
}

int64_t parts_of(const dp_queue *queue, const dp_conv2d_shape &shape) {
    return int64_t{blocks_for(queue, shape).x} * shares_of(shape.window);
}

size_t parts_bytes(const dp_queue *queue, const dp_conv2d_shape &shape) {
    return dp_align(static_cast<size_t>(parts_of(queue, shape) * dp_conv2d_weights(&shape)) *
                    sizeof(float));
}

} // namespace

size_t dp_stem_scratch(const dp_queue *queue, const dp_conv2d_shape *shape) {
    return parts_bytes(queue, *shape) +
           dp_sum_rows_scratch(parts_of(queue, *shape), dp_conv2d_weights(shape));
}

dp_status dp_stem_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const tiling tiles(shape);
    const dp_grid grid = {blocks_for(queue, shape), dim3(dp_block_threads),
                          static_cast<size_t>(2 * (gradient_bytes + tiles.input_bytes()))};
    DP_TRY(dp_launch(queue, sum_tiles, grid, *args, tiles));
    const dp_sum_rows_args parts = {DP_F32,
                                    args->scratch,
                                    parts_of(queue, shape),
                                    dp_conv2d_weights(&shape),
                                    args->dweight,
                                    args->accumulate_dweight,
                                    static_cast<char *>(args->scratch) + parts_bytes(queue, shape)};
    return dp_cuda_sum_rows(queue, &parts);
}
