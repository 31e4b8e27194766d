// A tile is 16 × 8 pixels, so that each of its rows is one swizzled group of a box. Its inputs come
// as a strip for each column of taps, two rows taller than the tile: a tap further down is then the
// same strip from a later group on. The copy engine supplies the padding, and zeros for missing
// channels.
#ifndef DP_KERNELS_CUDA_HOPPER_IMAGE_TILES_CUH
#define DP_KERNELS_CUDA_HOPPER_IMAGE_TILES_CUH

#include "kernels/cuda/hopper/product.cuh"
#include "kernels/cuda/pixels.cuh"
#include "runtime/backend/kernels/conv2d.h"

namespace dp_hopper {

constexpr int taps_along = 3;
constexpr int image_tile_rows = 16;
constexpr int image_tile_columns = 8;
constexpr int image_tile_pixels = image_tile_rows * image_tile_columns;
constexpr int strip_rows = image_tile_rows + taps_along - 1;
constexpr int strip_row_bytes = image_tile_columns * box_row_bytes;
constexpr int strip_bytes = strip_rows * strip_row_bytes;

struct image_sizes {
    int64_t images;
    int rows;
    int columns;
    int channels;

    static image_sizes of_x(const dp_conv2d_shape &shape) {
        return {shape.images, shape.window.down.in, shape.window.across.in, shape.in};
    }

    static image_sizes of_y(const dp_conv2d_shape &shape) {
        return {shape.images, shape.window.down.out, shape.window.across.out, shape.out};
    }

    dp_places tiles() const {
        return {images, static_cast<int>(dp_blocks_for(rows, image_tile_rows)),
                static_cast<int>(dp_blocks_for(columns, image_tile_columns)), 1};
    }

    __host__ __device__ int boxes() const {
        return (channels + box_side - 1) / box_side;
    }

    // For copies of `box_rows` rows of a tile's width.
    dp_status map(const void *array, int box_rows, CUtensorMap *made) const {
        return map_array(array, {channels, columns, rows, images},
                         {box_side, image_tile_columns, box_rows, 1}, made);
    }
};

} // namespace dp_hopper

#endif
