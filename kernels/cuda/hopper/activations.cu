// The two products with a bf16 result: forward, and the input's gradient, with at most a ReLU or an
// addend. During the main loop a multiplying warp fetches into its slab what its sums will be
// combined with. Afterwards it puts the result there, and the copy engine stores that while the
// next tile is multiplied.
#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/hopper/result_slab.cuh"

namespace dp_hopper {

struct activation_job {
    product work;
    CUtensorMap result;
    CUtensorMap other; // the mask, or what is added
    const float *bias;
    ending end;
    bool relu;
};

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

template <int Width, summed WayB>
DP_INLINE void finish_tile(const activation_job &job, const float (&sums)[Width / 2],
                           uint32_t slab) {
    if (job.end == ending::none) {
        finish_slab<Width, ending::none>(job.relu, sums, slab);
    } else if constexpr (WayB == summed::along_rows) {
        finish_slab<Width, ending::bias>(job.relu, sums, slab);
    } else if (job.end == ending::mask) {
        finish_slab<Width, ending::mask>(job.relu, sums, slab);
    } else {
        finish_slab<Width, ending::add>(job.relu, sums, slab);
    }
    publish_to_copies();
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
    patch_walk on = ring.walk();
    while (on.next()) {
        ring.multiply_tile(warp, sums, [&](int box) {
            if (box == store_turn && !on.is_first()) {
                store_slab<Width>(job, at, slab);
            }
            if (box == fetch_turn) {
                at = warp_part_of(tiles, on.patch(), warp);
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
    if (on.had_any()) {
        store_slab<Width>(job, at, slab);
        await_stores();
    }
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

tiling activation_tiling(const dp_queue *queue, const dp_linear_args *args) {
    const tiling narrow = result_tiling(queue, args, narrow_width);
    const tiling wide = result_tiling(queue, args, wide_width);
    return activation_cycles(narrow) < activation_cycles(wide) ? narrow : wide;
}

template <summed WayB>
dp_status run_activation(const dp_queue *queue, const dp_linear_args *args, void *result,
                         activation_job &job) {
    set_tiles(queue, activation_tiling(queue, args), &job.work);
    DP_TRY(map_result_operands(args, &job.work));
    DP_TRY(map_matrix(result, args->rows, job.work.tiles.columns, warp_rows, &job.result));
    return job.work.tiles.width == narrow_width ? launch_activation<narrow_width, WayB>(queue, job)
                                                : launch_activation<wide_width, WayB>(queue, job);
}

bool has_simple_ending(const dp_linear_args *args) {
    return !dp_linear_needs_any_activation(args) && args->dx_sums.sums == nullptr;
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

bool dp_hopper_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args) {
    if (!is_supported(queue, args) || !has_simple_ending(args)) {
        return false;
    }
    const tiling tiles = activation_tiling(queue, args);
    // cuBLASLt needs the bias rounded first.
    return beats_library(queue, tiles, activation_cycles(tiles), args->bias != nullptr ? 1 : 0, 0);
}

bool dp_hopper_linear_input_gradient_accepts(const dp_queue *queue, const dp_linear_args *args) {
    if (!is_supported(queue, args) || !has_simple_ending(args)) {
        return false;
    }
    const tiling tiles = activation_tiling(queue, args);
    // A separate mask reads dx and writes it again.
    const int passes = args->activation == DP_RELU ? 1 : 0;
    return beats_library(queue, tiles, activation_cycles(tiles), passes,
                         passes * 4 * tiles.elements());
}

dp_status dp_hopper_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    activation_job job = {};
    job.end = args->bias != nullptr ? ending::bias : ending::none;
    job.bias = args->bias;
    job.relu = args->activation == DP_RELU;
    return run_activation<summed::along_rows>(queue, args, args->y, job);
}

dp_status dp_hopper_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    activation_job job = {};
    const bool masks = args->activation == DP_RELU;
    if (masks || args->addend != nullptr) {
        job.end = masks ? ending::mask : ending::add;
        DP_TRY(map_matrix(masks ? args->activation_at : args->addend, args->rows, args->in,
                          warp_rows, &job.other));
    }
    return run_activation<summed::down_columns>(queue, args, args->dx, job);
}
