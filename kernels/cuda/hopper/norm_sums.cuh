// How a convolution's result reaches memory, with the sums of the BatchNorm beside it. A lane
// finishes packs of the same 8 channels, and lanes that are 8 apart have the same ones.
#ifndef DP_KERNELS_CUDA_HOPPER_NORM_SUMS_CUH
#define DP_KERNELS_CUDA_HOPPER_NORM_SUMS_CUH

#include "kernels/cuda/hopper/pipeline.cuh"
#include "kernels/cuda/packs.cuh"
#include "runtime/backend/kernels/conv2d.h"

namespace dp_hopper {

using pack = dp_pack_of<DP_BF16, 8>;
constexpr int box_packs = box_side / pack::width;

DP_INLINE pack load_shared_pack(uint32_t from) {
    pack loaded;
    load_shared_words(from, loaded.words);
    return loaded;
}

// In forward, of y and its squares. In backward, of dx and its products with BatchNorm's input.
using pack_sums = float2[pack::width];

// What backward reads for a pack of dx, as far as it needs each.
struct gradient_operands {
    pack before;
    pack x;
    uint32_t mask;
};

struct destination {
    void *result;
    dp_moments *moments; // forward's parts, or NULL
    bool accumulate;
    dp_norm_before norm;

    static destination of_y(const dp_conv2d_args &args) {
        return {args.y, args.parts, false, {}};
    }

    static destination of_dx(const dp_conv2d_args &args) {
        return {args.dx, nullptr, args.accumulate_dx, args.norm};
    }

    DP_INLINE void finish_y(int64_t index, const pack &y, pack_sums &sums) const {
        y.store(result, index);
#pragma unroll
        for (int i = 0; i < pack::width; i++) {
            sums[i] = {sums[i].x + y[i], fmaf(y[i], y[i], sums[i].y)};
        }
    }

    DP_INLINE void finish_dx(int64_t index, const pack &own, const gradient_operands &given,
                             pack_sums &sums) const {
        float dx[pack::width];
#pragma unroll
        for (int i = 0; i < pack::width; i++) {
            dx[i] = (given.mask & 1U << i) != 0 ? own[i] + given.before[i] : 0;
        }
        const pack rounded = pack::of(dx);
        rounded.store(result, index);
#pragma unroll
        for (int i = 0; i < pack::width; i++) {
            sums[i] = {sums[i].x + rounded[i], fmaf(rounded[i], given.x[i], sums[i].y)};
        }
    }

    DP_INLINE void store_part(int64_t place, int channel, float count, float2 sums) const {
        if (moments != nullptr) {
            const double mean = sums.x / double{fmaxf(count, 1)};
            moments[place] =
                dp_make_moments(count, mean, static_cast<float>(sums.y - mean * sums.x));
        } else if (norm.sums != nullptr) {
            norm.sums[place] = {sums.x, fmaf(-norm.maps[channel].mean, sums.x, sums.y)};
        }
    }
};

// Which sums of [parts, channels] a block has.
struct part_place {
    int64_t part;
    int first_channel;
    int channels;
};

DP_INLINE float sum_like_lanes(float value) {
#pragma unroll
    for (int distance = box_packs; distance < warp_threads; distance *= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}

// Adds up the lanes, and then the multiplying warps, which all call this. `count` is of the packs
// that a lane finished in the first box. A warp's own shared memory starts at slab_of(warp).
template <int Boxes, typename Slabs>
DP_INLINE void store_sums(const destination &to, part_place at, const pack_sums (&sums)[Boxes],
                          float count, Slabs slab_of) {
    constexpr int columns = Boxes * box_side;
    const uint32_t slab = slab_of(warp_index());
    sync_threads<multiplying_warps * warp_threads>(1);
#pragma unroll
    for (int i = 0; i < Boxes * pack::width; i++) {
        const float2 own = sums[i / pack::width][i % pack::width];
        const float2 sum = {sum_like_lanes(own.x), sum_like_lanes(own.y)};
        const int column =
            i / pack::width * box_side + lane_index() * pack::width + i % pack::width;
        if (lane_index() < box_packs) {
            store_shared_float2(slab + column * 8, sum.x, sum.y);
        }
    }
    count = sum_like_lanes(count);
    if (lane_index() == 0) {
        store_shared_float2(slab + columns * 8, count, 0);
    }
    sync_threads<multiplying_warps * warp_threads>(1);
    const auto column = static_cast<int>(threadIdx.x);
    const int channel = at.first_channel + column;
    if (column < columns && channel < at.channels) {
        float2 total = {0, 0};
        count = 0;
#pragma unroll
        for (int warp = 0; warp < multiplying_warps; warp++) {
            const float2 sum = load_shared_float2(slab_of(warp) + column * 8);
            total = {total.x + sum.x, total.y + sum.y};
            count += load_shared_float2(slab_of(warp) + columns * 8).x;
        }
        to.store_part(at.part * at.channels + channel, channel, count, total);
    }
}

} // namespace dp_hopper

#endif
