// The two products with a bf16 result: forward, and the input's gradient. During the main loop a
// multiplying warp fetches into its slab what its sums will be combined with. Afterwards it puts
// the result there, and the copy engine stores that while the next tile is multiplied.
#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/hopper/pipeline.cuh"

namespace dp_hopper {

enum class ending { none, bias, mask, add };

struct activation_job {
    product work;
    CUtensorMap result;
    CUtensorMap other; // the mask, or what is added
    const float *bias;
    ending end;
    bool relu;
};

constexpr int slab_box_bytes = warp_rows * box_row_bytes;

template <int Width, summed WayB>
using activation_ring =
    pipeline<Width, Width / box_side * slab_box_bytes, summed::along_rows, WayB>;

// The bias waits in the slab's last box, which is the last to be overwritten.
template <int Width> DP_INLINE uint32_t bias_place(uint32_t slab) {
    return slab + (Width / box_side - 1) * slab_box_bytes;
}

template <int Width>
DP_INLINE void fetch_slab(const activation_job &job, corner at, uint32_t slab, uint32_t barrier) {
    await_stores();
    if (job.end == ending::none) {
        barrier_arrive(barrier);
    } else if (job.end == ending::bias) {
        const int bytes = min(Width, job.work.tiles.columns - at.column) * 4;
        barrier_expect(barrier, bytes);
        load_bytes(bias_place<Width>(slab), job.bias + at.column, bytes, barrier);
    } else {
        barrier_expect(barrier, Width / box_side * slab_box_bytes);
        for (int box = 0; box < Width / box_side; box++) {
            load_box(slab + box * slab_box_bytes, job.other, at.row, at.column + box * box_side,
                     barrier);
        }
    }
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
DP_INLINE void finish_slab(const activation_job &job, const float (&sums)[Width / 2],
                           uint32_t slab) {
    constexpr int box_squares = box_side / 16;
    constexpr uint32_t minus_infinities = 0xff80ff80U;
    const uint32_t least = job.relu ? 0 : minus_infinities;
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
    publish_to_copies();
}

template <int Width, summed WayB>
DP_INLINE void finish_tile(const activation_job &job, const float (&sums)[Width / 2],
                           uint32_t slab) {
    if (job.end == ending::none) {
        finish_slab<Width, ending::none>(job, sums, slab);
    } else if constexpr (WayB == summed::along_rows) {
        finish_slab<Width, ending::bias>(job, sums, slab);
    } else if (job.end == ending::mask) {
        finish_slab<Width, ending::mask>(job, sums, slab);
    } else {
        finish_slab<Width, ending::add>(job, sums, slab);
    }
}

template <int Width>
DP_INLINE void store_slab(const activation_job &job, corner at, uint32_t slab) {
    if (is_elected()) {
        for (int box = 0; box < Width / box_side; box++) {
            store_box(job.result, at.row, at.column + box * box_side, slab + box * slab_box_bytes);
        }
    }
    __syncwarp();
}

template <int Width, summed WayB>
DP_INLINE void compute_tiles(const activation_job &job, activation_ring<Width, WayB> &ring,
                             int warp) {
    const tiling &tiles = job.work.tiles;
    const uint32_t slab = ring.slab(warp);
    // The warps take turns: a burst of copies from all of them would hold up the operands.
    const int store_turn = tiles.depth_boxes * warp / 16;
    const int fetch_turn = tiles.depth_boxes * (warp + 4) / 16;
    uint32_t parity = 0;
    corner at = {};
    float sums[Width / 2] = {};
    for (int patch = first_patch(); patch < tiles.patches(); patch += tiles.clusters) {
        ring.multiply_tile(warp, sums, [&](int box) {
            if (box == store_turn && patch != first_patch()) {
                store_slab<Width>(job, at, slab);
            }
            if (box == fetch_turn) {
                at = warp_part_of(tiles, patch, warp);
                if (is_elected()) {
                    fetch_slab<Width>(job, at, slab, ring.slab_filled(warp));
                }
                __syncwarp();
            }
        });
        barrier_wait(ring.slab_filled(warp), parity);
        parity ^= 1;
        finish_tile<Width, WayB>(job, sums, slab);
    }
    store_slab<Width>(job, at, slab);
    await_stores();
}

constexpr int activation_threads = (multiplying_warps + 1) * warp_threads;

template <int Width, summed WayB>
__global__ void __launch_bounds__(activation_threads, 1)
    activation_kernel(const __grid_constant__ activation_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int warp = warp_index();
    if (warp == multiplying_warps && is_elected()) {
        prefetch_map(job.result);
    }
    activation_ring<Width, WayB> ring(job.work, multiplying_warps);
    dp_await_inputs();
    if (warp < multiplying_warps) {
        compute_tiles<Width, WayB>(job, ring, warp);
    } else if (is_elected()) {
        ring.load_all_tiles();
    }
#endif
}

template <int Width, summed WayB>
dp_status launch_activation(const dp_queue *queue, const activation_job &job) {
    return dp_launch(
        queue, activation_kernel<Width, WayB>,
        grid_for(job.work.tiles, activation_threads, activation_ring<Width, WayB>::shared_bytes),
        job);
}

namespace {

double activation_cycles(const tiling &tiles) {
    return tiles.rounds * tile_cycles(tiles);
}

tiling activation_tiling(const dp_queue *queue, int64_t rows, int64_t columns, int64_t depth) {
    const tiling narrow = cut_into_tiles(queue, rows, columns, depth, narrow_width);
    const tiling wide = cut_into_tiles(queue, rows, columns, depth, wide_width);
    return activation_cycles(narrow) < activation_cycles(wide) ? narrow : wide;
}

// Completes the job for result[rows, columns] = a[rows, depth] times the weight, and launches it.
template <summed WayB>
dp_status run_activation(const dp_queue *queue, const dp_linear_args *args, const void *a,
                         void *result, activation_job &job) {
    const int64_t columns = WayB == summed::along_rows ? args->out : args->in;
    const int64_t depth = WayB == summed::along_rows ? args->in : args->out;
    job.work.tiles = activation_tiling(queue, args->rows, columns, depth);
    DP_TRY(map_matrix(a, args->rows, depth, box_side, &job.work.a));
    DP_TRY(map_matrix(args->weight, args->out, args->in, box_side, &job.work.b));
    DP_TRY(map_matrix(result, args->rows, columns, warp_rows, &job.result));
    return job.work.tiles.width == narrow_width ? launch_activation<narrow_width, WayB>(queue, job)
                                                : launch_activation<wide_width, WayB>(queue, job);
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

bool dp_hopper_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args) {
    if (!is_supported(queue, args)) {
        return false;
    }
    const tiling tiles = activation_tiling(queue, args->rows, args->out, args->in);
    // cuBLASLt needs the bias rounded first.
    return beats_library(queue, tiles, activation_cycles(tiles), args->bias != nullptr ? 1 : 0, 0);
}

bool dp_hopper_linear_input_gradient_accepts(const dp_queue *queue, const dp_linear_args *args) {
    if (!is_supported(queue, args)) {
        return false;
    }
    const tiling tiles = activation_tiling(queue, args->rows, args->in, args->out);
    // A separate mask reads dx and writes it again.
    const int passes = args->mask_dx ? 1 : 0;
    return beats_library(queue, tiles, activation_cycles(tiles), passes,
                         passes * 4 * tiles.elements());
}

dp_status dp_hopper_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    activation_job job = {};
    job.end = args->bias != nullptr ? ending::bias : ending::none;
    job.bias = args->bias;
    job.relu = args->relu;
    return run_activation<summed::along_rows>(queue, args, args->x, args->y, job);
}

dp_status dp_hopper_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    activation_job job = {};
    if (args->mask_dx || args->accumulate_dx) {
        job.end = args->mask_dx ? ending::mask : ending::add;
        DP_TRY(map_matrix(args->mask_dx ? args->x : args->dx, args->rows, args->in, warp_rows,
                          &job.other));
    }
    return run_activation<summed::down_columns>(queue, args, args->dy, args->dx, job);
}
