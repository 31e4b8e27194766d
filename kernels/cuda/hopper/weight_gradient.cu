// The gradients of the weight and the bias. Each finished tile goes to its sink while the tensor
// cores work on the next, so that an update's memory traffic and the product hide each other. One
// kernel has narrow tiles, for when memory is the limit, and the other has wide ones.
#include "kernels/cuda/hopper/bias_gradient.cuh"
#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/hopper/slab.cuh"

#include <algorithm>

namespace dp_hopper {

struct gradient_job {
    product work;
    sink weight;
    sink bias;
};

static_assert(narrow_width == slab_columns && wide_width == 2 * slab_columns);

template <int Width, int SlabBytes>
using gradient_ring = pipeline<Width, SlabBytes, summed::down_columns, summed::down_columns>;

DP_INLINE bool has_bias(const gradient_job &job) {
    return job.bias.target.weights != nullptr;
}

DP_INLINE int ring_readers(const gradient_job &job) {
    return multiplying_warps + (has_bias(job) ? bias_warps : 0);
}

// The work of the block's last warps.
template <typename Ring> DP_INLINE void assist(const gradient_job &job, Ring &ring, int assistant) {
    if (assistant < bias_warps && has_bias(job)) {
        sum_bias_gradient(job.work.tiles, job.bias, ring, assistant);
    } else if (assistant == bias_warps && is_elected()) {
        ring.load_all_tiles();
    }
}

// With narrow tiles, each multiplying warp has a partner that does nothing but drain its slab.
using narrow_ring = gradient_ring<narrow_width, slab_bytes>;
constexpr int narrow_threads = (2 * multiplying_warps + group_warps) * warp_threads;

DP_INLINE void fill_slabs(narrow_ring &ring, int warp) {
    uint32_t parity = 0;
    float sums[narrow_width / 2] = {};
    for (patch_walk on = ring.walk(); on.next();) {
        ring.multiply_tile(warp, sums, [](int) {});
        parity ^= 1;
        barrier_wait(ring.slab_drained(warp), parity);
        fill_slab(ring.slab(warp), sums);
        warp_arrive(ring.slab_filled(warp));
    }
}

template <typename Sink>
DP_INLINE void drain_slabs(const tiling &tiles, const Sink &to, const narrow_ring &ring, int warp) {
    constexpr int together = 4;
    uint32_t parity = 0;
    for (patch_walk on = ring.walk(); on.next();) {
        const corner part = warp_part_of(tiles, on.patch(), warp);
#pragma unroll 1
        for (int row = 0; row < warp_rows; row += together) {
            drain_rows<together>(tiles, to, part, row, ring.slab(warp),
                                 [&] { barrier_wait(ring.slab_filled(warp), parity); });
        }
        parity ^= 1;
        warp_arrive(ring.slab_drained(warp));
    }
}

__global__ void __launch_bounds__(narrow_threads, 1)
    narrow_gradient_kernel(const __grid_constant__ gradient_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    narrow_ring ring(job.work, ring_readers(job));
    const int warp = warp_index();
    dp_await_inputs();
    if (warp < multiplying_warps) {
        fill_slabs(ring, warp);
    } else if (warp < 2 * multiplying_warps) {
        grow_registers<112>();
        with_open_sink(job.weight, [&](const auto &to) {
            drain_slabs(job.work.tiles, to, ring, warp - multiplying_warps);
        });
    } else {
        shrink_registers<56>();
        assist(job, ring, warp - 2 * multiplying_warps);
    }
#endif
}

// Wide tiles leave no registers for partners, so the multiplying warps drain their own slabs, a row
// at a time between boxes. That row's loads land behind the slab: a warp cannot start a product
// while loads into its registers are in flight.
using wide_ring = gradient_ring<wide_width, slab_bytes + landing_bytes>;
constexpr int wide_threads = (multiplying_warps + group_warps) * warp_threads;

// The part of a wide tile that a warp finished last. Its second half waits in registers until the
// first has left the slab.
template <typename Sink> class backlog {
  public:
    static constexpr int rows = 2 * warp_rows;

    DP_INLINE backlog(const tiling &tiles, const Sink &to, uint32_t slab)
        : tiles_(tiles), to_(to), slab_(slab), part_{tiles.rows, 0} {
    }

    DP_INLINE void take(corner part, const float (&sums)[wide_width / 2]) {
        part_ = part;
        fill_slab(slab_, sums);
#pragma unroll
        for (int i = 0; i < slab_columns / 2; i++) {
            second_half_[i] = sums[slab_columns / 2 + i];
        }
    }

    // Drains a row, and starts the loads of the next, which after the last is `coming`'s first.
    DP_INLINE void drain_row(int row, corner coming) {
        const uint32_t landing = slab_ + slab_bytes;
        refill_before(row);
        const lane_place at = place_of(tiles_, part_, row);
        if (at.inside) {
            quad held = {};
            to_.collect(landing, held);
            to_.absorb(at.index, held, slab_row(slab_, row));
        }
        const lane_place next = place_of(tiles_, row + 1 < rows ? part_ : coming, (row + 1) % rows);
        if (next.inside) {
            to_.order(next.index, landing);
        }
    }

    // Drains the last tile, through the registers that the product no longer needs.
    DP_INLINE void flush() {
        constexpr int together = 8;
        await_small_copies();
#pragma unroll 1
        for (int row = 0; row < rows; row += together) {
            refill_before(row);
            drain_rows<together>(tiles_, to_, part_, row, slab_, [] {});
        }
    }

  private:
    DP_INLINE void refill_before(int row) {
        if (row == warp_rows) {
            fill_slab(slab_, second_half_);
        }
    }

    const tiling &tiles_;
    const Sink &to_;
    uint32_t slab_;
    corner part_; // outside the gradient until there is one
    float second_half_[slab_columns / 2] = {};
};

template <typename Sink>
DP_INLINE void multiply_and_drain(const tiling &tiles, const Sink &to, wide_ring &ring, int warp) {
    backlog<Sink> last(tiles, to, ring.slab(warp));
    // The warpgroups drain at different boxes, so that one always feeds the tensor cores.
    const int delay = warp / group_warps * tiles.depth_boxes / 2;
    float sums[wide_width / 2] = {};
    for (patch_walk on = ring.walk(); on.next();) {
        const corner part = warp_part_of(tiles, on.patch(), warp);
        int row = 0;
        ring.multiply_tile(warp, sums, [&](int box) {
        // The rows are spread evenly over the depth, and all are done by its last box.
#pragma unroll 1
            for (; row * tiles.depth_boxes + delay < (box + 1) * last.rows; row++) {
                last.drain_row(row, part);
            }
        });
        last.take(part, sums);
    }
    last.flush();
}

__global__ void __launch_bounds__(wide_threads, 1)
    wide_gradient_kernel(const __grid_constant__ gradient_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    wide_ring ring(job.work, ring_readers(job));
    const int warp = warp_index();
    dp_await_inputs();
    if (warp < multiplying_warps) {
        grow_registers<224>();
        with_open_sink(job.weight,
                       [&](const auto &to) { multiply_and_drain(job.work.tiles, to, ring, warp); });
    } else {
        shrink_registers<56>();
        assist(job, ring, warp - multiplying_warps);
    }
#endif
}

namespace {

// What AdamW reads and writes for an element.
constexpr int update_bytes = 26;

// Each round's product runs beside the last round's memory traffic.
double gradient_cycles(const dp_queue *queue, const dp_linear_args *args, const tiling &tiles) {
    const double bytes = (args->weight_update != nullptr ? update_bytes : 4) * tiles.elements();
    const double moving = memory_cycles(queue, tiles.blocks(), bytes / tiles.rounds);
    const bool wide = tiles.width == wide_width;
    // Narrow tiles move more operands, and the power that this takes slows the clock.
    const double multiplying = tile_cycles(tiles) * (wide ? 1 : 1.05);
    // Between boxes, each row of a wide tile waits out the memory's latency on its own.
    constexpr double latency = 2400;
    const bool trickles = wide && (args->weight_update != nullptr || args->accumulate_dweight);
    const double round = std::max({multiplying, moving, trickles ? 2 * warp_rows * latency : 0});
    return multiplying + (tiles.rounds - 1) * round + moving;
}

tiling gradient_tiling(const dp_queue *queue, const dp_linear_args *args) {
    const tiling narrow = cut_into_tiles(queue, args->out, args->in, args->rows, narrow_width);
    const tiling wide = cut_into_tiles(queue, args->out, args->in, args->rows, wide_width);
    return gradient_cycles(queue, args, narrow) < gradient_cycles(queue, args, wide) ? narrow
                                                                                     : wide;
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

bool dp_hopper_linear_weight_gradient_accepts(const dp_queue *queue, const dp_linear_args *args) {
    if (!is_supported(queue, args)) {
        return false;
    }
    const tiling tiles = gradient_tiling(queue, args);
    // Done apart, the bias's sums read dy again, and the update reads the stored gradient.
    const int updates = args->weight_update != nullptr ? 1 : 0;
    const double bytes = 2 * static_cast<double>(args->rows * args->out) +
                         (4 + updates * (4 + update_bytes)) * tiles.elements();
    return beats_library(queue, tiles, gradient_cycles(queue, args, tiles), 1 + updates, bytes);
}

dp_status dp_hopper_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    gradient_job job = {};
    job.weight = sink_for(args->weight_update, args->dweight, args->accumulate_dweight);
    job.bias = sink_for(args->bias_update, args->dbias, args->accumulate_dbias);
    DP_TRY(map_matrix(args->dy, args->rows, args->out, box_side, &job.work.a));
    DP_TRY(map_matrix(args->x, args->rows, args->in, box_side, &job.work.b));
    set_tiles(queue, gradient_tiling(queue, args), &job.work);
    if (job.work.tiles.width == wide_width) {
        return dp_launch(queue, wide_gradient_kernel,
                         grid_for(job.work.tiles, wide_threads, wide_ring::shared_bytes), job);
    }
    return dp_launch(queue, narrow_gradient_kernel,
                     grid_for(job.work.tiles, narrow_threads, narrow_ring::shared_bytes), job);
}
