// These products are shallow, so memory sets their pace, and BatchNorm's sums cost next to nothing
// while a result is in registers. A warp turns its part of a tile through shared memory, 64 columns
// at a time, so that each lane has packs of the same 8 channels. A block keeps to one column of
// tiles, and its sums are one part.
#include "kernels/cuda/hopper/pointwise.h"

#include "kernels/cuda/hopper/norm_sums.cuh"

#include <algorithm>

namespace dp_hopper {

constexpr int halves = narrow_width / box_side;
constexpr int pass_rows = warp_threads / box_packs;
constexpr int passes = warp_rows / pass_rows;
constexpr int turn_bytes = warp_rows * box_row_bytes;

struct pointwise_job {
    product work;
    destination to;
};

// One of a lane's packs of the result.
struct lane_pack {
    int64_t index;
    bool exists;

    DP_INLINE lane_pack(const tiling &tiles, corner at, int half, int pass) {
        const int row = at.row + pass * pass_rows + lane_index() / box_packs;
        const int column = at.column + half * box_side + lane_index() % box_packs * pack::width;
        index = int64_t{row} * (tiles.columns / pack::width) + column / pack::width;
        exists = row < tiles.rows && column < tiles.columns;
    }
};

struct forward_ending {
    static constexpr summed way = summed::along_rows;
    static constexpr int landing_bytes = 0;

    static DP_INLINE void order(const pointwise_job & /*job*/, corner /*at*/, int /*half*/,
                                uint32_t /*landing*/) {
    }

    static DP_INLINE void await() {
    }

    static DP_INLINE void finish(const destination &to, int64_t index, uint32_t /*place*/,
                                 const pack &y, pack_sums &sums) {
        to.finish_y(index, y, sums);
    }
};

// Each lane copies what it will need for the next tile into a landing place of its own, for each
// pass of each half.
struct backward_ending {
    static constexpr summed way = summed::down_columns;
    static constexpr int x_offset = warp_threads * pack::bytes;
    static constexpr int mask_offset = 2 * x_offset;
    static constexpr int pass_bytes = mask_offset + warp_threads * 4;
    static constexpr int landing_bytes = halves * passes * pass_bytes;

    static DP_INLINE void order(const pointwise_job &job, corner at, int half, uint32_t landing) {
#pragma unroll
        for (int pass = 0; pass < passes; pass++) {
            const lane_pack own(job.work.tiles, at, half, pass);
            const uint32_t place = landing + (half * passes + pass) * pass_bytes;
            if (own.exists && job.to.accumulate) {
                copy_16_bytes(place + lane_index() * 16,
                              static_cast<uint4 *>(job.to.result) + own.index);
            }
            if (own.exists) {
                copy_16_bytes(place + x_offset + lane_index() * 16,
                              static_cast<const uint4 *>(job.to.norm.x) + own.index);
                copy_4_bytes(place + mask_offset + lane_index() * 4,
                             job.to.norm.mask + (own.index & ~3));
            }
        }
        close_small_copies();
    }

    static DP_INLINE void await() {
        await_small_copies_but<halves - 1>();
    }

    static DP_INLINE void finish(const destination &to, int64_t index, uint32_t place,
                                 const pack &own, pack_sums &sums) {
        const gradient_operands given = {
            to.accumulate ? load_shared_pack(place + lane_index() * 16) : pack{},
            load_shared_pack(place + x_offset + lane_index() * 16),
            load_shared_byte(place + mask_offset + lane_index() * 4 + (index & 3))};
        to.finish_dx(index, own, given, sums);
    }
};

template <typename Ending>
using pointwise_ring =
    pipeline<narrow_width, turn_bytes + Ending::landing_bytes, summed::along_rows, Ending::way>;

template <typename Ending>
DP_INLINE void finish_half(const pointwise_job &job, corner at, int half, uint32_t slab,
                           const float *products, pack_sums &sums) {
    __syncwarp();
#pragma unroll
    for (int square = 0; square < box_side / 16; square++) {
        const float *own = products + square * 8;
        store_square(slab + swizzled(lane_index() % 16, 2 * square + lane_index() / 16),
                     {round_pair(own[0], own[1]), round_pair(own[2], own[3]),
                      round_pair(own[4], own[5]), round_pair(own[6], own[7])});
    }
    __syncwarp();
    pack turned[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        turned[pass] = load_shared_pack(
            slab + swizzled(pass * pass_rows + lane_index() / box_packs, lane_index() % box_packs));
    }
    Ending::await();
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const lane_pack own(job.work.tiles, at, half, pass);
        const int place = (half * passes + pass) * (Ending::landing_bytes / (halves * passes));
        if (own.exists) {
            Ending::finish(job.to, own.index, slab + turn_bytes + place, turned[pass], sums);
        }
    }
}

template <typename Ending>
DP_INLINE void compute_column(const pointwise_job &job, pointwise_ring<Ending> &ring, int warp) {
    const tiling &tiles = job.work.tiles;
    const uint32_t slab = ring.slab(warp);
    const int step = tiles.clusters / tiles.patch_columns * patch_height;
    float products[narrow_width / 2] = {};
    pack_sums sums[halves] = {};
    int count = 0;
    corner at = warp_part_of(tiles, first_patch(), warp);
#pragma unroll
    for (int half = 0; half < halves; half++) {
        Ending::order(job, at, half, slab + turn_bytes);
    }
    for (int patch = first_patch(); patch < tiles.patches(); patch += tiles.clusters) {
        ring.multiply_tile(warp, products, [](int) {});
#pragma unroll
        for (int half = 0; half < halves; half++) {
            if (at.column + half * box_side < tiles.columns) {
                finish_half<Ending>(job, at, half, slab, products + half * box_side / 2,
                                    sums[half]);
            }
            Ending::order(job, {at.row + step, at.column}, half, slab + turn_bytes);
        }
        const int rows = tiles.rows - at.row - lane_index() / box_packs;
        count += min(max(rows + pass_rows - 1, 0) / pass_rows, passes);
        at.row += step;
    }
    const int64_t part = first_patch() / tiles.patch_columns * cluster_blocks + cluster_rank();
    store_sums(job.to, {part, at.column, tiles.columns}, sums, static_cast<float>(count),
               [&](int other) { return ring.slab(other); });
}

constexpr int pointwise_threads = (multiplying_warps + 1) * warp_threads;

template <typename Ending>
__global__ void __launch_bounds__(pointwise_threads, 1)
    pointwise_kernel(const __grid_constant__ pointwise_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int warp = warp_index();
    pointwise_ring<Ending> ring(job.work, multiplying_warps);
    dp_await_inputs();
    if (warp < multiplying_warps) {
        compute_column<Ending>(job, ring, warp);
    } else if (is_elected()) {
        ring.load_all_tiles();
    }
#endif
}

namespace {

int64_t rows_of(const dp_conv2d_shape &shape) {
    return shape.images * dp_input_pixels(shape.window);
}

// In bands of one row, a cluster keeps its column if it skips an even number of rows each time.
tiling cut_into_columns(const dp_queue *queue, int64_t rows, int columns, int depth) {
    tiling tiles = cut_into_tiles(queue, rows, columns, depth, narrow_width);
    const int room = queue->processors / cluster_blocks;
    const int unit = 2 * tiles.patch_columns;
    tiles.band = 1;
    tiles.clusters = tiles.patches() <= room ? tiles.patches() : room / unit * unit;
    return tiles;
}

template <typename Ending>
dp_status run(const dp_queue *queue, const dp_conv2d_args &args, const void *a, int columns,
              int depth, destination to) {
    pointwise_job job = {{}, to};
    job.work.tiles = cut_into_columns(queue, rows_of(args.shape), columns, depth);
    DP_TRY(map_matrix(a, rows_of(args.shape), depth, box_side, &job.work.a));
    DP_TRY(map_matrix(args.weight, args.shape.out, args.shape.in, box_side, &job.work.b));
    return dp_launch(
        queue, pointwise_kernel<Ending>,
        grid_for(job.work.tiles, pointwise_threads, pointwise_ring<Ending>::shared_bytes), job);
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

int64_t dp_hopper_pointwise_parts(const dp_queue *queue, const dp_conv2d_shape *shape,
                                  int32_t columns) {
    // Within these, coordinates and counts of tiles fit an int.
    constexpr int64_t most_rows = int64_t{1} << 30;
    constexpr int most_channels = 1 << 13;
    if (!queue->hopper_code || shape->type != DP_BF16 || shape->in % pack::width != 0 ||
        shape->out % pack::width != 0 || std::max(shape->in, shape->out) > most_channels ||
        rows_of(*shape) > most_rows || rows_of(*shape) == 0) {
        return 0;
    }
    const tiling tiles = cut_into_columns(queue, rows_of(*shape), columns, box_side);
    const bool fills =
        tiles.clusters == tiles.patches() || 4 * tiles.blocks() >= 3 * queue->processors;
    return fills ? tiles.blocks() / tiles.patch_columns : 0;
}

dp_status dp_hopper_pointwise_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<forward_ending>(queue, *args, args->x, args->shape.out, args->shape.in,
                               destination::of_y(*args));
}

dp_status dp_hopper_pointwise_input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<backward_ending>(queue, *args, args->dy, args->shape.in, args->shape.out,
                                destination::of_dx(*args));
}
