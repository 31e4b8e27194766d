// A multiplying warp's part of a bf16 result, in shared memory: 16 rows, in swizzled boxes.
#ifndef DP_KERNELS_CUDA_HOPPER_RESULT_SLAB_CUH
#define DP_KERNELS_CUDA_HOPPER_RESULT_SLAB_CUH

#include "kernels/cuda/hopper/pipeline.cuh"

namespace dp_hopper {

enum class ending { none, bias, mask, add };

constexpr int slab_box_bytes = warp_rows * box_row_bytes;

template <int Width, summed WayB>
using activation_ring =
    pipeline<Width, Width / box_side * slab_box_bytes, summed::along_rows, WayB>;

// The bias waits in the slab's last box, which is the last to be overwritten.
template <int Width> DP_INLINE uint32_t bias_place(uint32_t slab) {
    return slab + (Width / box_side - 1) * slab_box_bytes;
}

// Raises both halves to `least`, and keeps NaN.
DP_INLINE uint32_t at_least(uint32_t pair, uint32_t least) {
    asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(pair) : "r"(least));
    return pair;
}

DP_INLINE uint32_t zero_where_not_positive(uint32_t pair, uint32_t mask) {
    uint32_t dropped;
    asm("set.le.u32.bf16x2 %0, %1, %2;" : "=r"(dropped) : "r"(mask), "r"(0));
    return pair & ~dropped;
}

// Rounds a lane's 8 sums of the square at `square`, whose first column's bias is at `bias`.
template <ending End>
DP_INLINE void finish_square(const float *sums, uint32_t square, uint32_t bias,
                             uint32_t (&pairs)[4]) {
    float2 added[4] = {};
    if constexpr (End == ending::bias) {
        added[0] = added[1] = load_shared_float2(bias + lane_index() % 4 * 8);
        added[2] = added[3] = load_shared_float2(bias + lane_index() % 4 * 8 + 32);
    } else if constexpr (End != ending::none) {
        load_square(square, pairs);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if constexpr (End == ending::none) {
            pairs[i] = round_pair(sums[2 * i], sums[2 * i + 1]);
        } else if constexpr (End == ending::mask) {
            pairs[i] = zero_where_not_positive(round_pair(sums[2 * i], sums[2 * i + 1]), pairs[i]);
        } else {
            const float2 term = End == ending::add ? widen_pair(pairs[i]) : added[i];
            pairs[i] = round_pair(sums[2 * i] + term.x, sums[2 * i + 1] + term.y);
        }
    }
}

template <int Width, ending End>
DP_INLINE void finish_slab(bool relu, const float (&sums)[Width / 2], uint32_t slab) {
    constexpr int box_squares = box_side / 16;
    constexpr uint32_t minus_infinities = 0xff80ff80U;
    const uint32_t least = relu ? 0 : minus_infinities;
#pragma unroll
    for (int box = 0; box < Width / box_side; box++) {
        const uint32_t place = slab + box * slab_box_bytes;
        uint32_t squares[box_squares];
        uint32_t pairs[box_squares][4];
#pragma unroll
        for (int i = 0; i < box_squares; i++) {
            const int square = box * box_squares + i;
            squares[i] = place + swizzled(lane_index() % 16, 2 * i + lane_index() / 16);
            finish_square<End>(&sums[square * 8], squares[i], bias_place<Width>(slab) + square * 64,
                               pairs[i]);
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < box_squares; i++) {
            if constexpr (End == ending::none || End == ending::bias) {
#pragma unroll
                for (uint32_t &pair : pairs[i]) {
                    pair = at_least(pair, least);
                }
            }
            store_square(squares[i], pairs[i]);
        }
    }
}

} // namespace dp_hopper

#endif
