// The bias's gradient: two warps add up the columns of dy as they pass through the ring.
#ifndef DP_KERNELS_CUDA_HOPPER_BIAS_GRADIENT_CUH
#define DP_KERNELS_CUDA_HOPPER_BIAS_GRADIENT_CUH

#include "kernels/cuda/hopper/patches.cuh"
#include "kernels/cuda/hopper/sink.cuh"

namespace dp_hopper {

constexpr int bias_warps = 2;
constexpr int piece_columns = 8;
constexpr int tile_pieces = tile_rows / piece_columns;

// Adds every `stride`th row of one 16-byte piece of a stage of dy, from `first_row` on. The tensor
// cores keep shared memory busy, so several loads are in flight.
DP_INLINE void add_rows(uint32_t boxes, int piece, int first_row, int stride,
                        float (&sums)[piece_columns]) {
    constexpr int box_pieces = box_side / piece_columns;
    constexpr int together = 4;
    const uint32_t box = boxes + piece / box_pieces * box_bytes;
#pragma unroll 1
    for (int row = first_row; row < box_side; row += together * stride) {
        uint32_t pairs[together][4] = {};
#pragma unroll
        for (int i = 0; i < together; i++) {
            if (row + i * stride < box_side) {
                load_shared_words(box + swizzled(row + i * stride, piece % box_pieces), pairs[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < together * 4; i++) {
            const float2 pair = widen_pair(pairs[i / 4][i % 4]);
            sums[i % 4 * 2] += pair.x;
            sums[i % 4 * 2 + 1] += pair.y;
        }
    }
}

// All tiles in a row see the same 128 columns of dy, so up to 16 of their warps share out the
// pieces. The `stride` lanes that have the same piece take its rows in turn.
template <typename Ring>
DP_INLINE void sum_bias_gradient(const tiling &tiles, const sink &bias, Ring &ring, int warp) {
    const int sharers = 1 << (31 - __clz(min(tiles.patch_columns * bias_warps, tile_pieces)));
    const int pieces = tile_pieces / sharers;
    const int stride = warp_threads / pieces;
    const int first_row = lane_index() % stride;
    for (patch_walk on = ring.walk(); on.next();) {
        const corner at = tile_of(tiles, on.patch());
        const int sharer = warp * tiles.patch_columns + at.column / tiles.width;
        const int piece = sharer * pieces + lane_index() / stride;
        const int index = at.row + piece * piece_columns;
        const bool inside = piece < tile_pieces && index < tiles.rows;
        float sums[piece_columns] = {};
        ring.read_tile([&](uint32_t boxes) {
            if (inside) {
                add_rows(boxes, piece, first_row, stride, sums);
            }
        });
        for (int distance = 1; distance < stride; distance *= 2) {
#pragma unroll
            for (float &sum : sums) {
                sum += __shfl_xor_sync(~0U, sum, distance);
            }
        }
        // Two lanes take four sums each.
        if (inside && first_row < 2) {
            const float4 gradients = first_row == 0 ? float4{sums[0], sums[1], sums[2], sums[3]}
                                                    : float4{sums[4], sums[5], sums[6], sums[7]};
            with_open_sink(bias, [&](const auto &to) {
                quad held = {};
                to.load(index + first_row * 4, held);
                to.absorb(index + first_row * 4, held, gradients);
            });
        }
    }
}

} // namespace dp_hopper

#endif
