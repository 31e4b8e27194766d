// A matrix product as the kernels see it: two operands, and the result cut into tiles.
#ifndef DP_KERNELS_CUDA_HOPPER_PRODUCT_CUH
#define DP_KERNELS_CUDA_HOPPER_PRODUCT_CUH

#include "kernels/cuda/hopper/wgmma.cuh"
#include "kernels/cuda/launch.cuh"
#include "runtime/backend/kernels/linear.h"

#include <initializer_list>

namespace dp_hopper {

constexpr int tile_rows = 128;
constexpr int narrow_width = 128;
constexpr int wide_width = 256;

// A cluster's two blocks work on a patch of two tiles, one above the other, and share the loads of
// their second operand.
constexpr int cluster_blocks = 2;
constexpr int patch_height = cluster_blocks * tile_rows;

struct tiling {
    int rows; // of the result
    int columns;
    int depth_boxes;
    int width; // of a tile
    int patch_rows;
    int patch_columns;
    int band; // rows of patches that are finished together, so that their operands stay in L2
    int clusters;
    int rounds; // the most patches that a cluster takes

    int blocks() const {
        return clusters * cluster_blocks;
    }

    double elements() const {
        return static_cast<double>(rows) * columns;
    }

    __host__ __device__ int patches() const {
        return patch_rows * patch_columns;
    }
};

struct product {
    CUtensorMap a;
    CUtensorMap b;
    tiling tiles;
    uint32_t *counter; // from which patches are drawn, or NULL; see patches.cuh
};

// For a kernel whose results do not depend on which cluster takes which patch.
inline void set_tiles(const dp_queue *queue, const tiling &tiles, product *work) {
    work->tiles = tiles;
    work->counter = tiles.rounds > 1 ? queue->tile_counter : nullptr;
}

// Whether the GPU, the type and the sizes allow these kernels at all.
bool is_supported(const dp_queue *queue, const dp_linear_args *args);

tiling cut_into_tiles(const dp_queue *queue, int64_t rows, int64_t columns, int64_t depth,
                      int width);

// These two are for the products with a bf16 result: forward, and the input's gradient.
tiling result_tiling(const dp_queue *queue, const dp_linear_args *args, int width);
dp_status map_result_operands(const dp_linear_args *args, product *work);

// About how many cycles one tile's main loop takes.
double tile_cycles(const tiling &tiles);

// About how many cycles `blocks` multiprocessors take to move this much to or from memory.
double memory_cycles(const dp_queue *queue, int blocks, double bytes);

// Whether `cycles` for the product is likely to beat cuBLASLt, whose many shapes of tile fit any
// product well, but which needs `passes` more kernels that move `bytes` for the same result.
bool beats_library(const dp_queue *queue, const tiling &tiles, double cycles, int passes,
                   double bytes);

// Maps a bf16 array for copies of boxes, which start with `box_side` elements. The lists go from
// the innermost dimension outwards. It is dense unless the others have strides, in elements.
dp_status map_array(const void *array, std::initializer_list<int64_t> sizes,
                    std::initializer_list<int> box, CUtensorMap *map,
                    std::initializer_list<int64_t> outer_strides = {});

// Maps a dense bf16 matrix for copies of `box_rows` rows by `box_side` columns.
dp_status map_matrix(const void *matrix, int64_t rows, int64_t columns, int box_rows,
                     CUtensorMap *map);

inline dp_grid grid_for(const tiling &tiles, int threads, int shared_bytes) {
    return {dim3(static_cast<unsigned>(tiles.blocks())), dim3(static_cast<unsigned>(threads)),
            static_cast<size_t>(shared_bytes), cluster_blocks};
}

struct corner {
    int row;
    int column;
};

DP_INLINE int cluster_rank() {
    return static_cast<int>(blockIdx.x % cluster_blocks);
}

DP_INLINE int first_patch() {
    return static_cast<int>(blockIdx.x / cluster_blocks);
}

// This block's tile of a patch. At the result's edge it may lie wholly outside.
DP_INLINE corner tile_of(const tiling &tiles, int patch) {
    const int band_patches = tiles.band * tiles.patch_columns;
    const int band = patch / band_patches;
    const int within = patch % band_patches;
    const int height = min(tiles.band, tiles.patch_rows - band * tiles.band);
    const int row = band * tiles.band + within % height;
    // Every other band runs backwards, and so starts with the columns that are still in L2.
    const int column = band % 2 == 0 ? within / height : tiles.patch_columns - 1 - within / height;
    return {row * patch_height + cluster_rank() * tile_rows, column * tiles.width};
}

} // namespace dp_hopper

#endif
