#include "kernels/cuda/conv2d_parts.h"

#include "kernels/cuda/column_walk.cuh"
#include "kernels/cuda/pixels.cuh"
#include "runtime/backend/kernels/channel_map.h"

namespace {

constexpr int depth = 4;
constexpr int resident_blocks = 4;

template <typename Pack>
__global__ __launch_bounds__(dp_block_threads, resident_blocks) void finish(
    const __grid_constant__ dp_conv2d_args args, const dp_column_walk walk) {
    float biases[Pack::width] = {};
    dp_await_inputs();
    if (args.bias != nullptr) {
        dp_look_up_channels(walk, args.bias, args.shape.out, 1, biases);
    }
    walk.visit<depth>(
        true, [&](int64_t index) { return Pack::load(args.y, index); },
        [&](int64_t index, const Pack &sums) {
            float y[Pack::width];
#pragma unroll
            for (int i = 0; i < Pack::width; i++) {
                y[i] = sums[i] + biases[i];
                y[i] = !args.relu || dp_passes_relu(y[i]) ? y[i] : 0;
            }
            Pack::of(y).store(args.y, index);
        });
}

// A thread keeps its place in the patch, and so works out its taps once.
template <typename Pack>
__global__ void unfold(const __grid_constant__ dp_patches shape, const dp_places places,
                       const dp_column_walk walk, const void *images, void *patches) {
    const dp_axis &down = shape.window.down;
    const dp_axis &across = shape.window.across;
    int rows[Pack::width];
    int columns[Pack::width];
    int offsets[Pack::width];
#pragma unroll
    for (int i = 0; i < Pack::width; i++) {
        const int element = static_cast<int>(walk.column()) * Pack::width + i;
        const int tap = element / shape.channels;
        const bool is_zero = tap >= down.taps * across.taps;
        rows[i] = is_zero ? INT32_MIN / 2 : tap / across.taps * down.dilation;
        columns[i] = tap % across.taps * across.dilation;
        offsets[i] = is_zero ? 0
                             : (rows[i] * across.in + columns[i]) * shape.channels +
                                   element % shape.channels;
    }
    dp_await_inputs();
    for (int64_t patch = walk.part() * walk.lanes + walk.lane();
         walk.is_active() && patch < walk.rows; patch += walk.parts * walk.lanes) {
        const dp_place at = places.of_pixel(patch, 0);
        const int top = dp_tap_position(down, at.row, 0);
        const int left = dp_tap_position(across, at.column, 0);
        const int64_t first = ((at.image * down.in + top) * across.in + left) * shape.channels;
        float values[Pack::width];
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            const bool inside =
                dp_is_inside(down, top + rows[i]) && dp_is_inside(across, left + columns[i]);
            values[i] = inside ? dp_load(images, Pack::type, first + offsets[i]) : 0;
        }
        Pack::of(values).store(patches, patch * walk.columns + walk.column());
    }
}

__global__ void fold(const __grid_constant__ dp_patches shape, const dp_places places,
                     const float *patches, float *images, bool accumulate) {
    const dp_axis &down = shape.window.down;
    const dp_axis &across = shape.window.across;
    dp_await_inputs();
    DP_GRID_LOOP (i, places.count) {
        const dp_place at = places.of(i);
        const int64_t patch =
            (at.image * down.out + at.row / down.taps) * across.out + at.column / across.taps;
        const int tap = at.row % down.taps * across.taps + at.column % across.taps;
        const float value = patches[patch * shape.depth + tap * shape.channels + at.pack];
        images[i] = value + (accumulate ? images[i] : 0);
    }
}

// Where a row of the weight, which is one tap of one output, starts within its joined row.
__device__ int joined_offset(const dp_joined_groups &groups, int64_t row) {
    const dp_conv2d_shape &shape = groups.shape;
    const int64_t group = row / dp_window_taps(shape.window) / (shape.out / shape.groups);
    return static_cast<int>(group % groups.joined) * (shape.in / shape.groups);
}

__global__ void join_groups(const __grid_constant__ dp_joined_groups groups, const void *weight,
                            void *joined) {
    const dp_dtype type = groups.shape.type;
    const int in = groups.shape.in / groups.shape.groups;
    dp_await_inputs();
    DP_GRID_LOOP (i, dp_conv2d_weights(&groups.shape) * groups.joined) {
        const int64_t row = i / (in * groups.joined);
        const int64_t channel = i % (in * groups.joined) - joined_offset(groups, row);
        const bool inside = channel >= 0 && channel < in;
        dp_store(joined, type, i, inside ? dp_load(weight, type, row * in + channel) : 0);
    }
}

__global__ void split_groups(const __grid_constant__ dp_joined_groups groups, const float *joined,
                             float *weight, bool accumulate) {
    const int in = groups.shape.in / groups.shape.groups;
    dp_await_inputs();
    DP_GRID_LOOP (i, dp_conv2d_weights(&groups.shape)) {
        const float value =
            joined[i / in * in * groups.joined + joined_offset(groups, i / in) + i % in];
        weight[i] = value + (accumulate ? weight[i] : 0);
    }
}

} // namespace

dp_status dp_cuda_finish_conv2d(const dp_queue *queue, const dp_conv2d_args *args) {
    if (args->bias == nullptr && !args->relu) {
        return DP_OK;
    }
    const dp_conv2d_shape &shape = args->shape;
    const dp_channel_matrix matrix(shape.type, shape.images * dp_output_pixels(shape.window),
                                   shape.out);
    const dp_column_walk walk = matrix.walk(depth, int64_t{queue->processors} * resident_blocks);
    return dp_with_pack(shape.type, matrix.width > 1, [&](auto pack) {
        return dp_launch(queue, finish<decltype(pack)>, walk.grid(), *args, walk);
    });
}

dp_status dp_cuda_unfold(const dp_queue *queue, const dp_patches *shape, const void *images,
                         void *patches) {
    const int packs = shape->depth / dp_full_width(shape->type);
    const dp_places places(shape->images, shape->window.down.out, shape->window.across.out, packs);
    const dp_column_walk walk =
        dp_column_walk::over(shape->images * dp_output_pixels(shape->window), packs, 32, 1,
                             int64_t{queue->processors} * 16);
    return dp_launch(queue,
                     shape->type == DP_F32 ? unfold<dp_pack_of<DP_F32, 4>>
                                           : unfold<dp_pack_of<DP_BF16, 8>>,
                     walk.grid(), *shape, places, walk, images, patches);
}

dp_status dp_cuda_fold(const dp_queue *queue, const dp_patches *shape, const float *patches,
                       float *images, bool accumulate) {
    const dp_places places(shape->images, shape->window.down.in, shape->window.across.in,
                           shape->channels);
    return dp_launch(queue, fold, dp_loop_grid(queue, places.count), *shape, places, patches,
                     images, accumulate);
}

dp_status dp_cuda_join_groups(const dp_queue *queue, const dp_joined_groups *groups,
                              const void *weight, void *joined) {
    const int64_t count = dp_conv2d_weights(&groups->shape) * groups->joined;
    return dp_launch(queue, join_groups, dp_loop_grid(queue, count), *groups, weight, joined);
}

dp_status dp_cuda_split_groups(const dp_queue *queue, const dp_joined_groups *groups,
                               const float *joined, float *weight, bool accumulate) {
    return dp_launch(queue, split_groups, dp_loop_grid(queue, dp_conv2d_weights(&groups->shape)),
                     *groups, joined, weight, accumulate);
}
