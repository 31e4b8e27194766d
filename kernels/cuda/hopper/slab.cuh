// A warp's finished sums on their way to a sink. Passing through shared memory turns the tensor
// cores' layout into whole rows, which global memory takes at full speed.
#ifndef DP_KERNELS_CUDA_HOPPER_SLAB_CUH
#define DP_KERNELS_CUDA_HOPPER_SLAB_CUH

#include "kernels/cuda/hopper/pipeline.cuh"
#include "kernels/cuda/hopper/sink.cuh"

namespace dp_hopper {

// A slab holds a warp's sums for 128 columns: a row of it is four for each lane.
constexpr int slab_columns = 4 * warp_threads;
constexpr int slab_row_bytes = slab_columns * 4;
constexpr int slab_bytes = warp_rows * slab_row_bytes;

// Swizzled within 32 columns, so that neither writing nor reading meets a bank conflict.
DP_INLINE uint32_t slab_offset(int row, int column) {
    return row * slab_row_bytes + (column ^ (row % 4 * 8)) * 4;
}

DP_INLINE void fill_slab(uint32_t slab, const float *sums) {
    __syncwarp();
#pragma unroll
    for (int column = 0; column < slab_columns; column += 8) {
        const float *four = &sums[column / 2];
        const uint32_t to = slab +
                            slab_offset(lane_index() / 4, column % 32 + lane_index() % 4 * 2) +
                            column / 32 * 128;
        store_shared_float2(to, four[0], four[1]);
        store_shared_float2(to + 8 * slab_row_bytes, four[2], four[3]);
    }
    __syncwarp();
}

// A lane's four elements in one row. A warp's part of a tile is numbered as the rows of one slab
// after another.
struct lane_place {
    bool inside;
    int64_t index;
};

DP_INLINE lane_place place_of(const tiling &tiles, corner part, int number) {
    __builtin_assume(number >= 0);
    const int row = part.row + number % warp_rows;
    const int column = part.column + number / warp_rows * slab_columns + lane_index() * 4;
    return {row < tiles.rows && column < tiles.columns, int64_t{row} * tiles.columns + column};
}

DP_INLINE float4 slab_row(uint32_t slab, int number) {
    __builtin_assume(number >= 0);
    return load_shared_float4(slab + slab_offset(number % warp_rows, lane_index() * 4));
}

// Passes `Rows` rows from `number` on to the sink, with all their loads in flight together. It
// calls `await_slab` once the loads have started.
template <int Rows, typename Sink, typename Wait>
DP_INLINE void drain_rows(const tiling &tiles, const Sink &to, corner part, int number,
                          uint32_t slab, Wait await_slab) {
    static_assert(8 % Rows == 0, "the rows lie wholly inside the gradient, or wholly outside");
    const lane_place first = place_of(tiles, part, number);
    quad held[Rows] = {};
    if (first.inside) {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            to.load(first.index + i * tiles.columns, held[i]);
        }
    }
    await_slab();
    if (first.inside) {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            to.absorb(first.index + i * tiles.columns, held[i], slab_row(slab, number + i));
        }
    }
}

} // namespace dp_hopper

#endif
