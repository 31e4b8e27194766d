// How a warpgroup's products, which have a row for each channel, become pixels in memory.
#ifndef DP_KERNELS_CUDA_HOPPER_CONV3X3_RESULT_CUH
#define DP_KERNELS_CUDA_HOPPER_CONV3X3_RESULT_CUH

#include "kernels/cuda/hopper/image_tiles.cuh"
#include "kernels/cuda/hopper/norm_sums.cuh"

namespace dp_hopper {

constexpr int group_threads = group_warps * warp_threads;
constexpr int half_pixels = image_tile_pixels / 2;
constexpr int pass_pixels = group_threads / box_packs;
constexpr int half_passes = half_pixels / pass_pixels;

struct conv3x3_job {
    CUtensorMap source;
    CUtensorMap weight;
    dp_places tiles;
    image_sizes result;
    int depth;
    int2 padding;
    const float *bias;
    bool relu;
    destination to;
};

DP_INLINE int first_result_channel() {
    return static_cast<int>(blockIdx.y) * box_side;
}

// A thread's packs of a tile, one for each pass.
class thread_packs {
  public:
    DP_INLINE thread_packs(const conv3x3_job &job, dp_place tile) {
        const int own = static_cast<int>(threadIdx.x) % group_threads;
        const int row = tile.row * image_tile_rows + own / box_packs / image_tile_columns;
        const int column = tile.column * image_tile_columns + own / box_packs % image_tile_columns;
        const int packs = job.result.channels / pack::width;
        const int own_pack = first_result_channel() / pack::width + own % box_packs;
        first_ =
            ((tile.image * job.result.rows + row) * job.result.columns + column) * packs + own_pack;
        step_ = int64_t{pass_rows} * job.result.columns * packs;
        rows_ = column < job.result.columns && own_pack < packs ? job.result.rows - row : 0;
    }

    DP_INLINE bool has(int pass) const {
        return pass * pass_rows < rows_;
    }

    DP_INLINE int64_t index(int pass) const {
        return first_ + pass * step_;
    }

  private:
    static constexpr int pass_rows = pass_pixels / image_tile_columns;
    int64_t first_;
    int64_t step_;
    int rows_;
};

// Loads into registers would hold up the products, so these only go as far as L2.
DP_INLINE void prefetch_operands(const destination &to, const thread_packs &own) {
#pragma unroll
    for (int pass = 0; pass < 2 * half_passes; pass++) {
        if (own.has(pass) && to.accumulate) {
            prefetch_to_l2(static_cast<const uint4 *>(to.result) + own.index(pass));
        }
        if (own.has(pass) && to.norm.sums != nullptr) {
            prefetch_to_l2(static_cast<const uint4 *>(to.norm.x) + own.index(pass));
            prefetch_to_l2(to.norm.mask + own.index(pass));
        }
    }
}

DP_INLINE gradient_operands operands_at(const destination &to, const thread_packs &own, int pass) {
    gradient_operands given = {{}, {}, ~0U};
    if (own.has(pass) && to.accumulate) {
        given.before = pack::load(to.result, own.index(pass));
    }
    if (own.has(pass) && to.norm.sums != nullptr) {
        given.x = pack::load(to.norm.x, own.index(pass));
        given.mask = to.norm.mask[own.index(pass)];
    }
    return given;
}

// A lane's products are of two channels, 8 apart.
DP_INLINE void add_bias(const conv3x3_job &job, float (&products)[image_tile_pixels / 2]) {
#pragma unroll
    for (int second = 0; second < 2; second++) {
        const int channel = first_result_channel() + warp_index() % group_warps * 16 + second * 8 +
                            lane_index() / 4;
        const float bias =
            job.bias != nullptr && channel < job.result.channels ? job.bias[channel] : 0;
#pragma unroll
        for (int i = 0; i < image_tile_pixels / 4; i++) {
            float &y = products[i / 2 * 4 + second * 2 + i % 2];
            y = !job.relu || dp_passes_relu(y + bias) ? y + bias : 0;
        }
    }
}

// Turns half a tile from rows of channels into rows of pixels.
DP_INLINE void turn_half(uint32_t box, int group, const float *products,
                         pack (&turned)[half_passes]) {
    const int own = static_cast<int>(threadIdx.x) % group_threads;
    const int piece = own / warp_threads * 2 + lane_index() / 8 % 2;
    sync_threads<group_threads>(2 + group);
#pragma unroll
    for (int square = 0; square < half_pixels / 16; square++) {
        const float *sums = products + square * 8;
        store_turned_square(
            box + swizzled(square * 16 + lane_index() / 16 * 8 + lane_index() % 8, piece),
            {round_pair(sums[0], sums[1]), round_pair(sums[2], sums[3]),
             round_pair(sums[4], sums[5]), round_pair(sums[6], sums[7])});
    }
    sync_threads<group_threads>(2 + group);
#pragma unroll
    for (int pass = 0; pass < half_passes; pass++) {
        turned[pass] =
            load_shared_pack(box + swizzled(pass * pass_pixels + own / box_packs, own % box_packs));
    }
}

// Returns how many packs the thread stored.
template <bool Backward>
DP_INLINE int store_tile(const destination &to, const thread_packs &own, uint32_t box, int group,
                         const float (&products)[image_tile_pixels / 2], pack_sums &sums) {
    int count = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        gradient_operands given[half_passes];
        pack turned[half_passes];
#pragma unroll
        for (int i = 0; Backward && i < half_passes; i++) {
            given[i] = operands_at(to, own, half * half_passes + i);
        }
        turn_half(box, group, products + half * half_pixels / 2, turned);
#pragma unroll
        for (int i = 0; i < half_passes; i++) {
            const int pass = half * half_passes + i;
            if (own.has(pass) && Backward) {
                to.finish_dx(own.index(pass), turned[i], given[i], sums);
            } else if (own.has(pass)) {
                to.finish_y(own.index(pass), turned[i], sums);
                count++;
            }
        }
    }
    return count;
}

} // namespace dp_hopper

#endif
