// The sums are cut into slices, so that small tiles still give every multiprocessor work. Up to
// twelve warps share a tile, and eight lanes of each take neighbouring terms. A linear layer is a
// convolution with one tap.
#include "kernels/cuda/small/sliced.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/small/epilogues.cuh"

#include <algorithm>

namespace dp_small {
namespace {

constexpr int tile_side = 16;
constexpr int tile_elements = tile_side * tile_side;
constexpr int span = 8;       // a lane has so many rows and columns of the tile
constexpr int term_lanes = 8; // that have the same ones
constexpr int lane_terms = 4;
constexpr int step_terms = term_lanes * lane_terms;
constexpr int least_warps = 4;     // in a block
constexpr int resident_warps = 12; // as many as the registers hold
constexpr int most_taps = 32;

struct sliced_product {
    const float *x;
    const float *weight;
    dp_window window;
    int channels;
    int rows; // of the result: its pixels
    int columns;
    int terms;
    int slices;
    bool operands_ready;
};

struct window_place {
    int start;     // in x, of its first tap, which may lie in the padding
    uint32_t taps; // a bit for each that is inside the image
};

__device__ __forceinline__ window_place place_of(const sliced_product &work, int row) {
    const dp_axis down = work.window.down;
    const dp_axis across = work.window.across;
    const int top = dp_tap_position(down, row / across.out % down.out, 0);
    const int left = dp_tap_position(across, row % across.out, 0);
    uint32_t line = 0;
    for (int tap = 0; tap < across.taps; tap++) {
        line |= (dp_is_inside(across, left + tap * across.dilation) ? 1U : 0U) << tap;
    }
    uint32_t taps = 0;
    for (int tap = 0; tap < down.taps; tap++) {
        taps |= dp_is_inside(down, top + tap * down.dilation) ? line << tap * across.taps : 0;
    }
    const int image = row / across.out / down.out;
    return {((image * down.in + top) * across.in + left) * work.channels, taps};
}

// Adds the lane's terms from `term` on. Beyond the last, both operands are zeros.
__device__ __forceinline__ void add_terms(const sliced_product &work,
                                          const window_place (&places)[span], int first_column,
                                          int term, float (&sums)[span][span]) {
    const dp_axis across = work.window.across;
    const bool exists = term < work.terms;
    const int tap = exists ? term / work.channels : 0;
    const int pixel = tap / across.taps * work.window.down.dilation * across.in +
                      tap % across.taps * across.dilation;
    const int within = (pixel - tap) * work.channels + term;
    uint32_t x[span][lane_terms];
    uint32_t weight[span][lane_terms];
#pragma unroll
    for (int i = 0; i < span; i++) {
        const int column = min(first_column + i, work.columns - 1);
        load_or_zero<lane_terms>(weight[i], work.weight + (column * work.terms + term), exists);
        load_or_zero<lane_terms>(x[i], work.x + (places[i].start + within),
                                 exists && (places[i].taps >> tap & 1U) != 0);
    }
#pragma unroll
    for (int i = 0; i < span * span * lane_terms; i++) {
        const int k = i / (span * span);
        float &sum = sums[i / span % span][i % span];
        sum =
            fmaf(__uint_as_float(x[i / span % span][k]), __uint_as_float(weight[i % span][k]), sum);
    }
}

// The lanes that have the same results halve their rows three times. Each is left with the whole
// sums of one, in sums[0]: that of its own place among them.
template <int Half = span / 2>
__device__ __forceinline__ void sum_over_lanes(float (&sums)[span][span]) {
    const bool upper = (thread_index() & Half) != 0;
#pragma unroll
    for (int i = 0; i < Half * span; i++) {
        const float low = sums[i / span][i % span];
        const float high = sums[Half + i / span][i % span];
        sums[i / span][i % span] =
            (upper ? high : low) + __shfl_xor_sync(whole_warp, upper ? low : high, Half);
    }
    if constexpr (Half > 1) {
        sum_over_lanes<Half / 2>(sums);
    }
}

// A model's weights outgrow the cache, so they are asked for while the kernel before still runs.
__device__ __forceinline__ void prefetch_weights(const sliced_product &work, int left, int slice) {
    const int lane = thread_index() % 32;
    const float *line = work.weight + min(left + lane % tile_side, work.columns - 1) * work.terms;
    const int stride = work.slices * step_terms;
    for (int term = slice * step_terms + lane / tile_side * stride; term < work.terms;
         term += 32 / tile_side * stride) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(line + term));
    }
}

// The tiles of a block are neighbours along a row, and so share x in the cache.
__global__ void __launch_bounds__(32 * resident_warps, 1)
    sliced_kernel(const sliced_product work, const activating_epilogue<float> epilogue) {
    __shared__ float slices[resident_warps][tile_elements];
    const int lane = thread_index() % 32;
    const int warp = thread_index() / 32;
    const int slice = warp % work.slices;
    const int tile = (block_column() * static_cast<int>(blockDim.x) / 32 + warp) / work.slices;
    const int tile_columns = (work.columns + tile_side - 1) / tile_side;
    const int top = tile / tile_columns * tile_side;
    const int left = tile % tile_columns * tile_side;
    const int own_top = lane / term_lanes / 2 * span;
    const int own_left = lane / term_lanes % 2 * span;

    if (top == 0) {
        prefetch_weights(work, left, slice);
    }
    const window_place found = place_of(work, min(top + lane % tile_side, work.rows - 1));
    window_place places[span];
#pragma unroll
    for (int i = 0; i < span; i++) {
        places[i] = {__shfl_sync(whole_warp, found.start, own_top + i),
                     __shfl_sync(whole_warp, found.taps, own_top + i)};
    }
    float sums[span][span] = {};
    // The first of several siblings has waited for x, so in the others only the stores must wait,
    // and they run side by side. The fence drops what L1 may hold of an earlier x.
    if (work.operands_ready) {
        dp_admit_next();
        __threadfence();
    } else {
        dp_await_inputs();
    }
#pragma unroll 1
    for (int step = slice * step_terms; step < work.terms; step += work.slices * step_terms) {
        add_terms(work, places, left + own_left, step + lane % term_lanes * lane_terms, sums);
    }
    sum_over_lanes(sums);
#pragma unroll
    for (int j = 0; j < span; j++) {
        slices[warp][(own_top + lane % term_lanes) * tile_side + own_left + j] = sums[0][j];
    }
    __syncthreads();
    if (work.operands_ready) {
        dp_await_inputs();
    }
    for (int i = slice * 32 + lane; i < tile_elements; i += work.slices * 32) {
        const int row = top + i / tile_side;
        const int column = left + i % tile_side;
        float total = 0;
        for (int other = 0; other < work.slices; other++) {
            total += slices[warp - slice + other][i];
        }
        if (row < work.rows && column < work.columns) {
            epilogue.store<1>(row * work.columns + column, {{total}}, epilogue.load<1>(0, column));
        }
    }
}

// The most that still run in one wave, of the counts whose blocks fill a multiprocessor.
int slices_for(const dp_queue *queue, int64_t tiles, int64_t terms) {
    for (const int slices : {12, 6, 4, 2}) {
        if (slices <= dp_blocks_for(terms, step_terms) &&
            tiles * slices <= int64_t{queue->processors} * resident_warps) {
            return slices;
        }
    }
    return 1;
}

// `args` has the operands, and what is done with the sums.
dp_status launch_sliced(const dp_queue *queue, const dp_linear_args &args, dp_window window) {
    const int64_t tiles = dp_blocks_for(args.rows, tile_side) * dp_blocks_for(args.out, tile_side);
    const int slices = slices_for(queue, tiles, args.in);
    const sliced_product work = {static_cast<const float *>(args.x),
                                 static_cast<const float *>(args.weight),
                                 window,
                                 static_cast<int>(args.in / dp_window_taps(window)),
                                 static_cast<int>(args.rows),
                                 static_cast<int>(args.out),
                                 static_cast<int>(args.in),
                                 slices,
                                 args.follows_sibling && args.weight_ready};
    const int warps = std::max(slices, least_warps);
    const dp_grid grid = {dim3(static_cast<unsigned>(dp_blocks_for(tiles * slices, warps))),
                          dim3(static_cast<unsigned>(32 * warps))};
    return dp_launch(queue, sliced_kernel, grid, work, activating_epilogue<float>(args));
}

// Beyond so many products for each multiprocessor, the libraries' larger tiles fill the GPU too.
// That also keeps every index within 32 bits.
bool is_small(const dp_queue *queue, dp_dtype type, int64_t results, int64_t terms, double most) {
    const double products = static_cast<double>(results) * static_cast<double>(terms);
    return type == DP_F32 && !queue->tf32 && products > 0 &&
           products <= std::min(most * queue->processors, 0x1p30);
}

} // namespace
} // namespace dp_small

using namespace dp_small;

// With fewer rows, most of a tile would be empty. With more results, cuBLASLt fills the GPU too.
bool dp_sliced_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args) {
    const int64_t results = args->rows * args->out;
    return args->rows >= span && args->in % lane_terms == 0 &&
           results <= int64_t{2048} * queue->processors &&
           is_small(queue, args->type, results, args->in, 0x1p21);
}

dp_status dp_sliced_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    constexpr dp_axis point = {1, 1, 1, 1, 0, 1};
    return launch_sliced(queue, *args, {point, point});
}

// cuDNN transposes every operand in fp32, so it takes larger products to catch up.
bool dp_sliced_conv2d_accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    const double padded_inputs = (down.in + 2.0 * down.padding) *
                                 (across.in + 2.0 * across.padding) * shape->in *
                                 static_cast<double>(shape->images);
    return shape->groups == 1 && shape->in % lane_terms == 0 && padded_inputs <= 0x1p30 &&
           dp_window_taps(shape->window) <= most_taps &&
           is_small(queue, shape->type, dp_conv2d_outputs(shape), dp_conv2d_depth(shape), 0x1p22);
}

dp_status dp_sliced_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the type is set below.
    dp_linear_args product = {};
    product.type = DP_F32;
    product.rows = shape.images * dp_output_pixels(shape.window);
    product.in = dp_conv2d_depth(&shape);
    product.out = shape.out;
    product.activation = args->relu ? DP_RELU : DP_IDENTITY;
    product.x = args->x;
    product.weight = args->weight;
    product.bias = args->bias;
    product.y = args->y;
    return launch_sliced(queue, product, shape.window);
}
