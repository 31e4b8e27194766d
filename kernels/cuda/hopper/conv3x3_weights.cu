// The weight's gradient. A block takes 64 channels of dy and 64 of x over its share of the tiles,
// and the shares are then added in order. A warpgroup has one column of taps: the three overlapping
// views of its strip are the three boxes of one wide product, whose depth is the pixels.
#include "kernels/cuda/hopper/conv3x3.h"
#include "kernels/cuda/hopper/image_tiles.cuh"

#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"

#include <algorithm>

namespace dp_hopper {

constexpr int gradient_bytes = image_tile_rows * strip_row_bytes;
constexpr int tile_stage_bytes = gradient_bytes + taps_along * strip_bytes;
constexpr int tile_stages = 3;
constexpr int tap_warps = taps_along * group_warps;
constexpr int taps_width = taps_along * box_side;
constexpr int step_rows = step_depth / image_tile_columns;

struct taps_job {
    CUtensorMap x;
    CUtensorMap dy;
    dp_places tiles;
    dp_conv2d_shape shape;
    float *parts;
};

// The grid is [boxes of x, boxes of dy, shares], so blocks that read the same tiles run together.
DP_INLINE int first_input_channel() {
    return static_cast<int>(blockIdx.x) * box_side;
}

DP_INLINE int first_output_channel() {
    return static_cast<int>(blockIdx.y) * box_side;
}

DP_INLINE uint32_t tile_gradients(int stage) {
    return shared_base() + stage * tile_stage_bytes;
}

DP_INLINE uint32_t tile_strip(int stage, int column) {
    return tile_gradients(stage) + gradient_bytes + column * strip_bytes;
}

DP_INLINE uint32_t tile_filled(int stage) {
    return tile_gradients(tile_stages) + stage * barrier_bytes;
}

DP_INLINE uint32_t tile_released(int stage) {
    return tile_filled(tile_stages + stage);
}

DP_INLINE void load_tiles(const taps_job &job) {
    const dp_window &window = job.shape.window;
    ring_cursor cursor;
    for (int64_t tile = blockIdx.z; tile < job.tiles.count;
         tile += gridDim.z, cursor.advance(tile_stages)) {
        const dp_place at = job.tiles.of_pixel(tile, 0);
        const int top = at.row * image_tile_rows;
        const int left = at.column * image_tile_columns;
        const auto image = static_cast<int>(at.image);
        const uint32_t filled = tile_filled(cursor.stage);
        barrier_wait(tile_released(cursor.stage), cursor.parity ^ 1);
        barrier_expect(filled, tile_stage_bytes);
        load_array_box(tile_gradients(cursor.stage), job.dy,
                       {first_output_channel(), left, top, image}, filled);
        for (int column = 0; column < taps_along; column++) {
            load_array_box(tile_strip(cursor.stage, column), job.x,
                           {first_input_channel(), left - window.across.padding + column,
                            top - window.down.padding, image},
                           filled);
        }
    }
}

DP_INLINE void store_taps(const taps_job &job, int warp, const float (&sums)[taps_width / 2]) {
    const dp_conv2d_shape &shape = job.shape;
    float *part = job.parts + blockIdx.z * dp_conv2d_weights(&shape);
#pragma unroll
    for (int i = 0; i < taps_width / 2; i += 2) {
        const int out =
            first_output_channel() + warp % group_warps * 16 + i % 4 * 4 + lane_index() / 4;
        const int tap = i / 4 * 8 / box_side * taps_along + warp / group_warps;
        const int in = first_input_channel() + i / 4 * 8 % box_side + lane_index() % 4 * 2;
        if (out < shape.out && in < shape.in) {
            *reinterpret_cast<float2 *>(part + (out * taps_along * taps_along + tap) * shape.in +
                                        in) = {sums[i], sums[i + 1]};
        }
    }
}

DP_INLINE void sum_taps(const taps_job &job, int warp) {
    constexpr summed way = summed::down_columns;
    float sums[taps_width / 2] = {};
    ring_cursor cursor;
    int previous = -1;
#pragma unroll 1
    for (int64_t tile = blockIdx.z; tile < job.tiles.count;
         tile += gridDim.z, cursor.advance(tile_stages)) {
        const int top = job.tiles.of_pixel(tile, 0).row * image_tile_rows;
        const int rows = min(job.shape.window.down.out - top, image_tile_rows);
        barrier_wait(tile_filled(cursor.stage), cursor.parity);
#pragma unroll 1
        for (int step = 0; step * step_rows < rows; step++) {
            open_batch();
            start_step<taps_width, way, way>(
                sums, describe<way>(tile_gradients(cursor.stage), step),
                describe<way, strip_row_bytes>(tile_strip(cursor.stage, warp / group_warps), step),
                1);
            close_batch();
            await_batches<1>();
            if (step == 0 && previous >= 0) {
                warp_arrive(tile_released(previous));
            }
        }
        previous = cursor.stage;
    }
    await_batches<0>();
    pin(sums);
    store_taps(job, warp, sums);
}

constexpr int taps_threads = (tap_warps + 1) * warp_threads;

__global__ void __launch_bounds__(taps_threads, 1)
    taps_kernel(const __grid_constant__ taps_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int warp = warp_index();
    if (warp == 0 && is_elected()) {
        prefetch_map(job.x);
        prefetch_map(job.dy);
        for (int stage = 0; stage < tile_stages; stage++) {
            barrier_create(tile_filled(stage), 1);
            barrier_create(tile_released(stage), tap_warps);
        }
    }
    barriers_publish();
    dp_await_inputs();
    if (warp < tap_warps) {
        sum_taps(job, warp);
    } else if (is_elected()) {
        load_tiles(job);
    }
#endif
}

namespace {

// More shares fill the last wave of blocks better, but each block costs about as much as a few more
// tiles, for its start and for its sums' way through memory.
int shares_for(const dp_queue *queue, const dp_conv2d_shape &shape) {
    constexpr int64_t block_cost = 8;
    const int64_t tiles = image_sizes::of_y(shape).tiles().count;
    const int64_t boxes =
        int64_t{image_sizes::of_x(shape).boxes()} * image_sizes::of_y(shape).boxes();
    const auto cost = [&](int shares) {
        return dp_blocks_for(boxes * shares, queue->processors) *
               (dp_blocks_for(tiles, shares) + block_cost);
    };
    int best = 1;
    for (int shares = 2; shares <= std::min<int64_t>(queue->processors, tiles); shares++) {
        best = cost(shares) < cost(best) ? shares : best;
    }
    return best;
}

size_t parts_bytes(const dp_conv2d_shape &shape, int shares) {
    return dp_align(static_cast<size_t>(shares * dp_conv2d_weights(&shape)) * sizeof(float));
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

size_t dp_conv3x3_scratch(const dp_queue *queue, const dp_conv2d_shape *shape) {
    const int shares = shares_for(queue, *shape);
    return parts_bytes(*shape, shares) + dp_sum_rows_scratch(shares, dp_conv2d_weights(shape));
}

dp_status dp_conv3x3_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const image_sizes x = image_sizes::of_x(shape);
    const image_sizes y = image_sizes::of_y(shape);
    const int shares = shares_for(queue, shape);
    taps_job job = {{}, {}, y.tiles(), shape, static_cast<float *>(args->scratch)};
    DP_TRY(x.map(args->x, strip_rows, &job.x));
    DP_TRY(y.map(args->dy, image_tile_rows, &job.dy));
    const dp_grid grid = {dim3(static_cast<unsigned>(x.boxes()), static_cast<unsigned>(y.boxes()),
                               static_cast<unsigned>(shares)),
                          dim3(taps_threads),
                          size_t{tile_stages} * (tile_stage_bytes + 2 * barrier_bytes)};
    DP_TRY(dp_launch(queue, taps_kernel, grid, job));
    const dp_sum_rows_args parts = {DP_F32,
                                    args->scratch,
                                    shares,
                                    dp_conv2d_weights(&shape),
                                    args->dweight,
                                    args->accumulate_dweight,
                                    static_cast<char *>(args->scratch) +
                                        parts_bytes(shape, shares)};
    return dp_cuda_sum_rows(queue, &parts);
}
