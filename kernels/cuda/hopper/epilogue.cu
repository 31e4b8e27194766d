// The two products with a bf16 result, followed by any activation or its gradient. The multiplying
// warps only round their sums into their slabs. Other warps take them from there, through the
// function and to memory, while the tensor cores work on the next tile. The last tile has nothing
// to hide behind, so there each multiplying warp drains its own slab.
#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/hopper/result_slab.cuh"
#include "kernels/cuda/vectors.cuh"

namespace dp_hopper {

using bf16 = __nv_bfloat16;

struct epilogue_job {
    product work;
    bf16 *result;
    dp_activation function;
    const float *bias; // these two are forward's, and may be NULL
    bf16 *pre_activation;
    const bf16 *at;      // these two are backward's
    float *partial_sums; // of each slab; may be NULL
};

// A slab is drained a box at a time, in steps of four rows, where a lane has an octet.
constexpr int row_octets = box_side / dp_octet_width;
constexpr int step_rows = warp_threads / row_octets;
constexpr int box_steps = warp_rows / step_rows;

// Beside a wide tile's sums there are registers for only three. One more warp loads.
template <int Width> constexpr int draining_warps = Width == wide_width ? 3 : multiplying_warps;
template <int Width>
constexpr int epilogue_threads = (multiplying_warps + draining_warps<Width> + 1) * warp_threads;

struct box_values {
    dp_packed<bf16> of[box_steps];
};

// A lane's part of one box of a slab.
struct lane_box {
    int64_t index; // of its first octet
    int steps;     // that lie inside the result
    int64_t stride;

    DP_INLINE lane_box(const tiling &tiles, corner part, int box) {
        const int row = part.row + lane_index() / row_octets;
        const int column =
            part.column + box * box_side + lane_index() % row_octets * dp_octet_width;
        index = int64_t{row} * tiles.columns + column;
        steps = column < tiles.columns ? (tiles.rows - row + step_rows - 1) / step_rows : 0;
        stride = int64_t{step_rows} * tiles.columns;
    }

    DP_INLINE box_values load(const bf16 *matrix) const {
        box_values values = {};
#pragma unroll
        for (int step = 0; step < box_steps; step++) {
            if (step < steps) {
                values.of[step].words[0] =
                    __ldcg(reinterpret_cast<const uint4 *>(matrix + index + step * stride));
            }
        }
        return values;
    }

    DP_INLINE void store(bf16 *matrix, int step, const dp_packed<bf16> &value) const {
        if (step < steps) {
            *reinterpret_cast<uint4 *>(matrix + index + step * stride) = value.words[0];
        }
    }
};

DP_INLINE box_values read_box(uint32_t slab, int box) {
    box_values values;
#pragma unroll
    for (int step = 0; step < box_steps; step++) {
        const int row = step * step_rows + lane_index() / row_octets;
        uint32_t words[4];
        load_shared_words(slab + box * slab_box_bytes + swizzled(row, lane_index() % row_octets),
                          words);
        values.of[step].words[0] = {words[0], words[1], words[2], words[3]};
    }
    return values;
}

template <dp_activation Function>
DP_INLINE void drain_forward(const epilogue_job &job, corner part, uint32_t slab, int boxes) {
#pragma unroll 1
    for (int box = 0; box < boxes; box++) {
        const lane_box own(job.work.tiles, part, box);
        const box_values sums = read_box(slab, box);
#pragma unroll
        for (int step = 0; step < box_steps; step++) {
            if (job.pre_activation != nullptr) {
                own.store(job.pre_activation, step, sums.of[step]);
            }
            dp_octet values = dp_widen(sums.of[step]);
            dp_activate_all<true>(Function, values.at);
            own.store(job.result, step, dp_pack<bf16>(values));
        }
    }
}

// The four lanes that have the same columns halve their sums twice, and end with two columns each.
DP_INLINE void store_slab_sums(const epilogue_job &job, corner part, int box, dp_octet sums) {
    const tiling &tiles = job.work.tiles;
    int column = part.column + box * box_side + lane_index() % row_octets * dp_octet_width;
#pragma unroll
    for (int half = 4; half >= 2; half /= 2) {
        const bool upper = (lane_index() & 4 * half) != 0;
#pragma unroll
        for (int i = 0; i < half; i++) {
            const float given = upper ? sums.at[i] : sums.at[half + i];
            sums.at[i] =
                (upper ? sums.at[half + i] : sums.at[i]) + __shfl_xor_sync(~0U, given, 4 * half);
        }
        column += upper ? half : 0;
    }
    if (part.row < tiles.rows && column < tiles.columns) {
        float *place = job.partial_sums + int64_t{part.row / warp_rows} * tiles.columns + column;
        *reinterpret_cast<float2 *>(place) = {sums.at[0], sums.at[1]};
    }
}

// Outside the result both operands are zeros, which add nothing to the sums.
template <dp_activation Function>
DP_INLINE void drain_backward(const epilogue_job &job, corner part, uint32_t slab, int boxes) {
    const tiling &tiles = job.work.tiles;
    const auto load_at = [&](int box) {
        return Function != DP_IDENTITY && box < boxes ? lane_box(tiles, part, box).load(job.at)
                                                      : box_values{};
    };
    box_values next = load_at(0);
#pragma unroll 1
    for (int box = 0; box < boxes; box++) {
        const lane_box own(tiles, part, box);
        const box_values at = next;
        next = load_at(box + 1);
        const box_values gradients = read_box(slab, box);
        dp_octet sums = {};
#pragma unroll
        for (int step = 0; step < box_steps; step++) {
            dp_octet values = dp_widen(gradients.of[step]);
            dp_differentiate_all<true>(Function, dp_widen(at.of[step]).at, values.at);
            own.store(job.result, step, dp_pack<bf16>(values));
            DP_EACH_LANE (lane) {
                sums.at[lane] += values.at[lane];
            }
        }
        if (job.partial_sums != nullptr) {
            store_slab_sums(job, part, box, sums);
        }
    }
}

template <int Width, summed WayB>
DP_INLINE void drain_slab(const epilogue_job &job, corner part, uint32_t slab) {
    dp_with_activation(job.function, [&](auto function) {
        if constexpr (WayB == summed::along_rows) {
            drain_forward<decltype(function)::value>(job, part, slab, Width / box_side);
        } else {
            drain_backward<decltype(function)::value>(job, part, slab, Width / box_side);
        }
    });
}

// Readies a slab for the tile at `part`: forward finds the bias in it, and backward's other operand
// sets out for the cache.
template <int Width, summed WayB>
DP_INLINE void prepare_slab(const epilogue_job &job, corner part, uint32_t slab) {
    const tiling &tiles = job.work.tiles;
    if constexpr (WayB == summed::along_rows) {
        float2 pairs[Width / box_side] = {};
#pragma unroll
        for (int box = 0; box < Width / box_side; box++) {
            const int column = part.column + box * box_side + 2 * lane_index();
            if (job.bias != nullptr && column < tiles.columns) {
                pairs[box] = *reinterpret_cast<const float2 *>(job.bias + column);
            }
        }
        __syncwarp();
#pragma unroll
        for (int box = 0; box < Width / box_side; box++) {
            store_shared_float2(bias_place<Width>(slab) + (box * box_side + 2 * lane_index()) * 4,
                                pairs[box].x, pairs[box].y);
        }
    } else {
        const int row = part.row + lane_index() % warp_rows;
#pragma unroll
        for (int box = lane_index() / warp_rows; box < Width / box_side;
             box += warp_threads / warp_rows) {
            const int column = part.column + box * box_side;
            if (job.at != nullptr && row < tiles.rows && column < tiles.columns) {
                asm volatile("prefetch.global.L2 [%0];" ::"l"(
                    job.at + int64_t{row} * tiles.columns + column));
            }
        }
    }
}

template <int Width, summed WayB>
DP_INLINE void drain_tiles(const epilogue_job &job, const activation_ring<Width, WayB> &ring,
                           int first_slab) {
    const tiling &tiles = job.work.tiles;
    uint32_t parity = 1;
    int last = 0;
    for (patch_walk on = ring.walk(); on.next();) {
#pragma unroll 1
        for (int warp = first_slab; warp < multiplying_warps; warp += draining_warps<Width>) {
            if (!on.is_first()) {
                barrier_wait(ring.slab_filled(warp), parity);
                drain_slab<Width, WayB>(job, warp_part_of(tiles, last, warp), ring.slab(warp));
            }
            prepare_slab<Width, WayB>(job, warp_part_of(tiles, on.patch(), warp), ring.slab(warp));
            warp_arrive(ring.slab_drained(warp));
        }
        last = on.patch();
        parity ^= 1;
    }
}

template <int Width, summed WayB>
DP_INLINE void multiply_tiles(const epilogue_job &job, activation_ring<Width, WayB> &ring,
                              int warp) {
    constexpr ending end = WayB == summed::along_rows ? ending::bias : ending::none;
    const tiling &tiles = job.work.tiles;
    uint32_t parity = 0;
    int last = 0;
    float sums[Width / 2] = {};
    patch_walk on = ring.walk();
    while (on.next()) {
        last = on.patch();
        ring.multiply_tile(warp, sums, [](int) {});
        barrier_wait(ring.slab_drained(warp), parity);
        parity ^= 1;
        finish_slab<Width, end>(false, sums, ring.slab(warp));
        warp_arrive(ring.slab_filled(warp));
    }
    if (on.had_any()) {
        drain_slab<Width, WayB>(job, warp_part_of(tiles, last, warp), ring.slab(warp));
    }
}

template <int Width, summed WayB>
__global__ void __launch_bounds__(epilogue_threads<Width>, 1)
    epilogue_kernel(const __grid_constant__ epilogue_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    activation_ring<Width, WayB> ring(job.work, multiplying_warps);
    const int warp = warp_index();
    dp_await_inputs();
    if (warp < multiplying_warps) {
        multiply_tiles<Width, WayB>(job, ring, warp);
    } else if (warp < multiplying_warps + draining_warps<Width>) {
        drain_tiles<Width, WayB>(job, ring, warp - multiplying_warps);
    } else if (is_elected()) {
        ring.load_all_tiles();
    }
#endif
}

namespace {

bool is_forward(const dp_linear_args *args) {
    return args->product == DP_LINEAR_FORWARD;
}

// Each round's product runs beside the last round's draining.
double epilogue_cycles(const dp_linear_args *args, const tiling &tiles) {
    const double slab = (is_forward(args) ? 18.0 : 24.0) * tiles.width;
    const double draining = (tiles.width == wide_width ? 3 : 1.3) * slab;
    const double multiplying = tile_cycles(tiles);
    return multiplying + (tiles.rounds - 1) * std::max(multiplying, draining) + 0.8 * slab;
}

tiling epilogue_tiling(const dp_queue *queue, const dp_linear_args *args) {
    const tiling narrow = result_tiling(queue, args, narrow_width);
    const tiling wide = result_tiling(queue, args, wide_width);
    return epilogue_cycles(args, narrow) < epilogue_cycles(args, wide) ? narrow : wide;
}

template <int Width, summed WayB>
dp_status launch_epilogue(const dp_queue *queue, const epilogue_job &job) {
    return dp_launch(queue, epilogue_kernel<Width, WayB>,
                     grid_for(job.work.tiles, epilogue_threads<Width>,
                              activation_ring<Width, WayB>::shared_bytes),
                     job);
}

template <summed WayB>
dp_status run_epilogue(const dp_queue *queue, const dp_linear_args *args, epilogue_job job) {
    job.function = args->activation;
    set_tiles(queue, epilogue_tiling(queue, args), &job.work);
    DP_TRY(map_result_operands(args, &job.work));
    return job.work.tiles.width == narrow_width ? launch_epilogue<narrow_width, WayB>(queue, job)
                                                : launch_epilogue<wide_width, WayB>(queue, job);
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

bool dp_hopper_linear_epilogue_accepts(const dp_queue *queue, const dp_linear_args *args) {
    const int sums = args->dx_sums.sums != nullptr ? 1 : 0;
    if (!is_supported(queue, args) || args->addend != nullptr ||
        (args->activation == DP_IDENTITY && sums == 0)) {
        return false;
    }
    // Done apart, the activation and the sums each read the result again, and cuBLASLt needs the
    // bias rounded first.
    const tiling tiles = epilogue_tiling(queue, args);
    const int activations = args->activation != DP_IDENTITY ? 1 : 0;
    return beats_library(queue, tiles, epilogue_cycles(args, tiles),
                         activations + sums + (args->bias != nullptr ? 1 : 0),
                         (4 * activations + 2 * sums) * tiles.elements());
}

size_t dp_hopper_linear_epilogue_scratch(const dp_linear_args *args) {
    const int64_t slabs = args->dx_sums.sums != nullptr ? dp_blocks_for(args->rows, warp_rows) : 0;
    return static_cast<size_t>(slabs * args->in) * sizeof(float);
}

dp_status dp_hopper_linear_epilogue(const dp_queue *queue, const dp_linear_args *args) {
    epilogue_job job = {};
    if (is_forward(args)) {
        job.result = static_cast<bf16 *>(args->y);
        job.bias = args->bias;
        job.pre_activation = static_cast<bf16 *>(args->pre_activation);
        return run_epilogue<summed::along_rows>(queue, args, job);
    }
    job.result = static_cast<bf16 *>(args->dx);
    job.at = static_cast<const bf16 *>(args->activation_at);
    job.partial_sums =
        args->dx_sums.sums != nullptr ? static_cast<float *>(args->scratch) : nullptr;
    DP_TRY(run_epilogue<summed::down_columns>(queue, args, job));
    return dp_finish_sums(
        queue,
        {job.partial_sums, dp_blocks_for(args->rows, warp_rows), args->in, 1, {args->dx_sums}});
}
