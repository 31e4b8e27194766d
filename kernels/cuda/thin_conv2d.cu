// A thread keeps the patches of four neighbouring outputs in registers, and goes through channels.
#include "kernels/cuda/thin_conv2d.h"

#include "kernels/cuda/conv2d_shares.cuh"
#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

constexpr int most_taps = 9;
constexpr int threads = 128;
constexpr int forward_channels = 32; // of a block
constexpr int backward_channels = 8;

// Where each tap lies from its window's corner. Spare taps lie outside every image.
struct tap_table {
    int down[most_taps];
    int across[most_taps];
};

tap_table table_of(const dp_window &window) {
    tap_table table = {};
    for (int tap = 0; tap < most_taps; tap++) {
        const bool spare = tap >= dp_window_taps(window);
        table.down[tap] = spare ? INT32_MIN / 2 : tap / window.across.taps * window.down.dilation;
        table.across[tap] = tap % window.across.taps * window.across.dilation;
    }
    return table;
}

__host__ __device__ unsigned quads_in_image(const dp_conv2d_shape &shape) {
    return static_cast<unsigned>(dp_quads(dp_output_pixels(shape.window)));
}

__host__ __device__ unsigned quads_of(const dp_conv2d_shape &shape) {
    return static_cast<unsigned>(shape.images) * quads_in_image(shape);
}

template <dp_dtype Type> struct patches {
    float at[4][most_taps];
    int pixels; // in a plane of results
    int count;  // of the four that exist
    int64_t first_result;

    __device__ __forceinline__ patches(const dp_conv2d_args &args, const tap_table &taps,
                                       unsigned quad, int channel) {
        const dp_axis down = args.shape.window.down;
        const dp_axis across = args.shape.window.across;
        const int64_t image = quad / quads_in_image(args.shape);
        const int pixel = static_cast<int>(4 * (quad % quads_in_image(args.shape)));
        const void *plane = static_cast<const char *>(args.x) +
                            image * down.in * across.in * (Type == DP_F32 ? 4 : 2);
        pixels = down.out * across.out;
        count = min(4, pixels - pixel);
        first_result = (image * args.shape.out + channel) * pixels + pixel;
        int row = pixel / across.out;
        int column = pixel % across.out;
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
#pragma unroll
            for (int tap = 0; tap < most_taps; tap++) {
                const int y = dp_tap_position(down, row, 0) + taps.down[tap];
                const int x = dp_tap_position(across, column, 0) + taps.across[tap];
                const bool inside =
                    lane < count && dp_is_inside(down, y) && dp_is_inside(across, x);
                at[lane][tap] = inside ? dp_load(plane, Type, y * across.in + x) : 0;
            }
            column = column + 1 < across.out ? column + 1 : 0;
            row += column == 0;
        }
    }

    // `step` counts channels from the first.
    __device__ __forceinline__ dp_quad load(const void *results, int step) const {
        const int64_t i = first_result + int64_t{step} * pixels;
        if (pixels % 4 == 0) {
            return dp_load_quad(results, Type, i, i + 4);
        }
        dp_quad quad;
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            quad.at[lane] = lane < count ? dp_load(results, Type, i + lane) : 0;
        }
        return quad;
    }

    __device__ __forceinline__ void store(void *results, int step, const dp_quad &quad) const {
        const int64_t i = first_result + int64_t{step} * pixels;
        if (pixels % 4 == 0) {
            dp_store_quad(results, Type, i, i + 4, quad);
            return;
        }
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            if (lane < count) {
                dp_store(results, Type, i + lane, quad.at[lane]);
            }
        }
    }
};

struct alignas(16) filter {
    float at[most_taps + 1]; // the bias is last
};

template <dp_dtype Type>
__global__ __launch_bounds__(threads) void convolve_thin(const dp_conv2d_args args,
                                                         const tap_table taps) {
    __shared__ filter filters[forward_channels];
    dp_await_inputs();
    const int depth = static_cast<int>(dp_window_taps(args.shape.window));
    const int first = static_cast<int>(blockIdx.y) * forward_channels;
    const int channels = min(forward_channels, args.shape.out - first);
    const unsigned quad = blockIdx.x * threads + threadIdx.x;
    const patches<Type> seen(args, taps, min(quad, quads_of(args.shape) - 1), first);
    for (int i = static_cast<int>(threadIdx.x); i < channels * (most_taps + 1); i += threads) {
        const int channel = first + i / (most_taps + 1);
        const int tap = i % (most_taps + 1);
        const float bias = tap == most_taps && args.bias != nullptr ? args.bias[channel] : 0;
        filters[channel - first].at[tap] =
            tap < depth ? dp_load(args.weight, Type, channel * depth + tap) : bias;
    }
    __syncthreads();
    const int steps = quad < quads_of(args.shape) ? channels : 0;
#pragma unroll 4
    for (int step = 0; step < steps; step++) {
        const filter own = filters[step];
        dp_quad results;
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            float sum = own.at[most_taps];
#pragma unroll
            for (int tap = 0; tap < most_taps; tap++) {
                sum = fmaf(seen.at[lane][tap], own.at[tap], sum);
            }
            results.at[lane] = args.relu && sum < 0 ? 0 : sum;
        }
        seen.store(args.y, step, results);
    }
}

// Writes the block's sums to its rows of dweights [blocks, out, depth] and dbiases [blocks, out].
__device__ __forceinline__ void sum_over_block(const dp_conv2d_shape &shape,
                                               const filter (&sums)[backward_channels],
                                               float *dweights, float *dbiases) {
    constexpr int count = backward_channels * (most_taps + 1);
    __shared__ float terms[count][threads + 1];
#pragma unroll
    for (int i = 0; i < count; i++) {
        terms[i][threadIdx.x] = sums[i / (most_taps + 1)].at[i % (most_taps + 1)];
    }
    __syncthreads();
    const int channel = static_cast<int>(blockIdx.y) * backward_channels +
                        static_cast<int>(threadIdx.x) / (most_taps + 1);
    const int tap = static_cast<int>(threadIdx.x) % (most_taps + 1);
    if (threadIdx.x >= count || channel >= shape.out) {
        return;
    }
    float total = 0;
#pragma unroll 32
    for (int i = 0; i < threads; i++) {
        total += terms[threadIdx.x][i];
    }
    const int64_t line = int64_t{blockIdx.x} * shape.out + channel;
    if (tap < dp_window_taps(shape.window)) {
        dweights[line * dp_window_taps(shape.window) + tap] = total;
    } else if (tap == most_taps) {
        dbiases[line] = total;
    }
}

template <dp_dtype Type>
__global__ __launch_bounds__(threads, 3) void correlate_thin(const dp_conv2d_args args,
                                                             const tap_table taps, float *dweights,
                                                             float *dbiases) {
    dp_await_inputs();
    const int first = static_cast<int>(blockIdx.y) * backward_channels;
    const int last_step = min(backward_channels, args.shape.out - first) - 1;
    filter sums[backward_channels] = {};
    for (unsigned quad = blockIdx.x * threads + threadIdx.x; quad < quads_of(args.shape);
         quad += gridDim.x * threads) {
        const patches<Type> seen(args, taps, quad, first);
        dp_quad dy[backward_channels];
#pragma unroll
        for (int step = 0; step < backward_channels; step++) {
            dy[step] = seen.load(args.dy, min(step, last_step));
        }
#pragma unroll
        for (int i = 0; i < backward_channels * 4; i++) {
            filter &sum = sums[i / 4];
            const float gradient = dy[i / 4].at[i % 4];
#pragma unroll
            for (int tap = 0; tap < most_taps; tap++) {
                sum.at[tap] = fmaf(seen.at[i % 4][tap], gradient, sum.at[tap]);
            }
            sum.at[most_taps] += gradient;
        }
    }
    sum_over_block(args.shape, sums, dweights, dbiases);
}

int64_t backward_blocks(const dp_conv2d_shape &shape) {
    const int64_t most = DP_CONV2D_MOST_SHARES;
    const int64_t wanted = dp_blocks_for(quads_of(shape), 4 * threads);
    return wanted < most ? wanted : most;
}

dp_grid grid_of(int64_t blocks, const dp_conv2d_shape &shape, int channels) {
    return {dim3(static_cast<unsigned>(blocks),
                 static_cast<unsigned>(dp_blocks_for(shape.out, channels))),
            dim3(threads)};
}

} // namespace

bool dp_thin_conv2d_accepts(const dp_queue * /*queue*/, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    return !args->wants_dx && shape.in == 1 && dp_window_taps(shape.window) <= most_taps &&
           shape.out <= UINT16_MAX && shape.images * quads_in_image(shape) <= INT32_MAX;
}

dp_status dp_thin_conv2d_prepare(const dp_queue * /*queue*/, const dp_conv2d_request *request) {
    const dp_conv2d_shape &shape = request->args->shape;
    *request->saved_bytes = 0;
    *request->scratch_bytes = dp_conv2d_shares_bytes(shape, backward_blocks(shape));
    return DP_OK;
}

dp_status dp_thin_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    return dp_launch(queue, shape.type == DP_F32 ? convolve_thin<DP_F32> : convolve_thin<DP_BF16>,
                     grid_of(dp_blocks_for(quads_of(shape), threads), shape, forward_channels),
                     *args, table_of(shape.window));
}

dp_status dp_thin_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const int64_t blocks = backward_blocks(shape);
    DP_TRY(dp_launch(queue, shape.type == DP_F32 ? correlate_thin<DP_F32> : correlate_thin<DP_BF16>,
                     grid_of(blocks, shape, backward_channels), *args, table_of(shape.window),
                     static_cast<float *>(args->scratch), dp_conv2d_bias_shares(*args, blocks)));
    return dp_add_conv2d_shares(queue, *args, blocks);
}
