// Forward saves the images with their padding, and with four channels to a pixel, so that one load
// from shared memory fetches a whole tap. A block takes tiles of 16 × 16 outputs in turn, and
// copies the next one's operands while it multiplies.
#ifndef DP_KERNELS_CUDA_STEM_CUH
#define DP_KERNELS_CUDA_STEM_CUH

#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/pixels.cuh"
#include "kernels/cuda/stem.h"
#include "kernels/cuda/warp_product.cuh"

#include <algorithm>

namespace dp_stem {

constexpr int resident_blocks = 2;
constexpr int side = 16;
constexpr int pixel_channels = 4;
constexpr int pixel_bytes = 8;
constexpr int most_taps = 64;
constexpr int warp_threads = 32;
constexpr int block_channels = 64; // of the output; blockIdx.y counts these

// The inputs that a tile spans along an axis, made even for copies of two pixels.
inline int64_t span_of(dp_axis axis) {
    return (int64_t{side - 1} * axis.stride + (axis.taps - 1) * axis.dilation + 2) / 2 * 2;
}

inline int tiles_along(dp_axis axis) {
    return (axis.out + side - 1) / side;
}

inline int padded_size(dp_axis axis) {
    return (tiles_along(axis) - 1) * side * axis.stride + static_cast<int>(span_of(axis));
}

struct tiling {
    dp_places tiles;
    int rows; // of a tile's inputs
    int columns;
    int padded_rows; // of an image
    int padded_columns;

    explicit tiling(const dp_conv2d_shape &shape)
        : tiles(shape.images, tiles_along(shape.window.down), tiles_along(shape.window.across), 1),
          rows(static_cast<int>(span_of(shape.window.down))),
          columns(static_cast<int>(span_of(shape.window.across))),
          padded_rows(padded_size(shape.window.down)),
          padded_columns(padded_size(shape.window.across)) {
    }

    __host__ __device__ int input_bytes() const {
        return (rows * columns * pixel_bytes + 127) / 128 * 128;
    }

    // Where a tap lies among a tile's inputs, in bytes. Taps past the last repeat it.
    __device__ int tap_offset(const dp_window &window, int tap) const {
        tap = min(tap, window.down.taps * window.across.taps - 1);
        return (tap / window.across.taps * window.down.dilation * columns +
                tap % window.across.taps * window.across.dilation) *
               pixel_bytes;
    }

    __device__ __forceinline__ void fetch_inputs(const dp_conv2d_args &args, dp_place tile,
                                                 char *to) const {
        const dp_window &window = args.shape.window;
        const int64_t top = tile.image * padded_rows + tile.row * side * window.down.stride;
        const auto *first = static_cast<const uint4 *>(args.saved) +
                            (top * padded_columns + tile.column * side * window.across.stride) / 2;
        const int pairs = columns / 2;
        const int row_step = dp_block_threads / pairs;
        const int pair = static_cast<int>(threadIdx.x) % pairs;
        const int first_row = static_cast<int>(threadIdx.x) / pairs;
        for (int row = first_row; first_row < row_step && row < rows; row += row_step) {
            dp_start_copy(reinterpret_cast<uint4 *>(to) + row * pairs + pair,
                          first + row * (padded_columns / 2) + pair);
        }
    }

    // Calls use(tile, buffer) on this block's tiles, once fetch(tile, buffer) has filled the
    // buffer.
    template <typename Fetch, typename Use>
    __device__ __forceinline__ void visit(Fetch fetch, Use use) const {
        fetch(tiles.of_pixel(blockIdx.x, 0), 0);
        int buffer = 0;
        for (int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x, buffer ^= 1) {
            dp_await_copies();
            if (tile + gridDim.x < tiles.count) {
                fetch(tiles.of_pixel(tile + gridDim.x, 0), buffer ^ 1);
            }
            use(tiles.of_pixel(tile, 0), buffer);
        }
    }
};

// Enough blocks to fill the GPU once, and no more than there are tiles.
inline dim3 blocks_for(const dp_queue *queue, const dp_conv2d_shape &shape) {
    const int64_t slices = dp_blocks_for(shape.out, block_channels);
    const int64_t room = queue->processors * resident_blocks / slices;
    return {static_cast<unsigned>(std::clamp<int64_t>(room, 1, tiling(shape).tiles.count)),
            static_cast<unsigned>(slices)};
}

} // namespace dp_stem

#endif
