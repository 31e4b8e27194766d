// The gradient of a depthwise convolution's weight. Each block sums its share of the tiles, and the
// blocks' sums are then added in order. blockIdx.y counts the taps that are not unrolled.
#include "kernels/cuda/column_walk.cuh"
#include "kernels/cuda/depthwise.cuh"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"

using namespace dp_depthwise;

namespace {

constexpr int resident_blocks = 2;
constexpr int tile_rows = 2; // the taps' sums leave no registers for more

template <typename Tiling, typename Sums>
__device__ __forceinline__ void add_tile(const dp_conv2d_args &args, dp_place at, int2 round,
                                         int packs, Sums &sums) {
    using Pack = typename Tiling::pack;
    using Down = typename Tiling::down;
    using Across = typename Tiling::across;
    const dp_axis &down = args.shape.window.down;
    const dp_axis &across = args.shape.window.across;
    const dp_patch<Pack> x(args.x, down.in, across.in, packs,
                           {at.image, Down::first_input(down, at.row, round.y),
                            Across::first_input(across, at.column, round.x), at.pack});
    const dp_patch<Pack> dy(
        args.dy, down.out, across.out, packs,
        {at.image, at.row * Down::outputs, at.column * Across::outputs, at.pack});
    Pack gradients[Down::outputs * Across::outputs];
#pragma unroll
    for (int i = 0; i < Down::outputs * Across::outputs; i++) {
        gradients[i] = dy.load(i / Across::outputs, i % Across::outputs);
    }
#pragma unroll
    for (int i = 0; i < Down::inputs * Across::inputs; i++) {
        const Pack input = x.load(i / Across::inputs, i % Across::inputs);
#pragma unroll
        for (int output = 0; output < Down::outputs * Across::outputs; output++) {
            const int row = i / Across::inputs - output / Across::outputs * Down::stride;
            const int column = i % Across::inputs - output % Across::outputs * Across::stride;
            if (row >= 0 && row < Down::taps && column >= 0 && column < Across::taps) {
                float(&sum)[Pack::width] = sums[row * Across::taps + column];
#pragma unroll
                for (int k = 0; k < Pack::width; k++) {
                    sum[k] = fmaf(input[k], gradients[output][k], sum[k]);
                }
            }
        }
    }
}

template <typename Tiling>
__global__ __launch_bounds__(dp_block_threads, resident_blocks) void sum_tiles(
    const __grid_constant__ dp_conv2d_args args, const dp_places tiles, const dp_column_walk walk) {
    using Down = typename Tiling::down;
    using Across = typename Tiling::across;
    constexpr int unrolled_taps = Down::taps * Across::taps;
    const dp_window &window = args.shape.window;
    const int64_t taps = dp_window_taps(window);
    float *part = static_cast<float *>(args.scratch) + walk.part() * dp_conv2d_weights(&args.shape);
    dp_await_inputs();
    for (int first = static_cast<int>(blockIdx.y) * unrolled_taps; first < taps;
         first += static_cast<int>(gridDim.y) * unrolled_taps) {
        const int2 round = {first % window.across.taps, first / window.across.taps};
        float sums[unrolled_taps][Tiling::pack::width] = {};
        for (int64_t tile = walk.part() * walk.lanes + walk.lane();
             walk.is_active() && tile < walk.rows; tile += walk.parts * walk.lanes) {
            add_tile<Tiling>(args, tiles.of_pixel(tile, static_cast<int>(walk.column())), round,
                             tiles.packs, sums);
        }
#pragma unroll
        for (int tap = 0; tap < unrolled_taps; tap++) {
            walk.gather(sums[tap], [&](int64_t channel, auto value_in) {
                float sum = 0;
#pragma unroll 4
                for (int lane = 0; lane < walk.lanes; lane++) {
                    sum += value_in(lane);
                }
                part[channel * taps + first + tap] = sum;
            });
        }
    }
}

template <typename Tiling> unsigned rounds_of(const dp_window &window) {
    constexpr int most = 1024;
    return std::min(most,
                    Tiling::down::rounds(window.down) * Tiling::across::rounds(window.across));
}

template <typename Tiling> dp_places tiles_of(const dp_conv2d_shape &shape) {
    return {shape.images, Tiling::down::tiles(shape.window.down),
            Tiling::across::tiles(shape.window.across), shape.in / Tiling::pack::width};
}

template <typename Tiling>
dp_column_walk walk_of(const dp_queue *queue, const dp_conv2d_shape &shape) {
    constexpr int widest = 16;
    const dp_places tiles = tiles_of<Tiling>(shape);
    return dp_column_walk::over(tiles.count / tiles.packs, tiles.packs, widest, 1,
                                queue->processors * resident_blocks /
                                    rounds_of<Tiling>(shape.window));
}

size_t parts_bytes(const dp_conv2d_shape &shape, const dp_column_walk &walk) {
    return dp_align(static_cast<size_t>(walk.parts * dp_conv2d_weights(&shape)) * sizeof(float));
}

} // namespace

// One part is also room enough for the filters of the other two products.
size_t dp_depthwise_scratch(const dp_queue *queue, const dp_conv2d_shape *shape) {
    return with_tiling<tile_rows>(*shape, [&](auto tiling) {
        const dp_column_walk walk = walk_of<decltype(tiling)>(queue, *shape);
        return parts_bytes(*shape, walk) +
               dp_sum_rows_scratch(walk.parts, dp_conv2d_weights(shape));
    });
}

dp_status dp_depthwise_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    return with_tiling<tile_rows>(shape, [&](auto tiling) {
        using Tiling = decltype(tiling);
        const dp_column_walk walk = walk_of<Tiling>(queue, shape);
        dp_grid grid = walk.grid();
        grid.blocks.y = rounds_of<Tiling>(shape.window);
        DP_TRY(dp_launch(queue, sum_tiles<Tiling>, grid, *args, tiles_of<Tiling>(shape), walk));
        const dp_sum_rows_args parts = {DP_F32,
                                        args->scratch,
                                        walk.parts,
                                        dp_conv2d_weights(&shape),
                                        args->dweight,
                                        args->accumulate_dweight,
                                        static_cast<char *>(args->scratch) +
                                            parts_bytes(shape, walk)};
        return dp_cuda_sum_rows(queue, &parts);
    });
}
