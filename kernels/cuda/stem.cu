// The stem's forward pass. A warp takes two rows of the tile, as the columns of its products. Each
// step of depth is four taps, one to each lane of a quad. The channels are dealt to the products'
// rows so that a lane ends with neighbours, and a warp stores whole pixels.
#include "kernels/cuda/stem.cuh"

#include "kernels/cuda/moments.cuh"
#include "runtime/backend/kernels/channel_map.h"

using namespace dp_stem;

namespace {

constexpr int step_taps = 4;
constexpr int warp_rows = side * warp_threads / dp_block_threads;
constexpr int product_pixels = 8;
constexpr int runs = warp_rows * side / product_pixels; // of pixels, in a warp's rows
constexpr int quads = warp_threads / 4;

// A thread writes two pixels.
__global__ void pad_images(const __grid_constant__ dp_conv2d_args args, const dp_places pairs) {
    const dp_axis &down = args.shape.window.down;
    const dp_axis &across = args.shape.window.across;
    const dp_place at = pairs.of_pixel(dp_flat_index(), 0);
    const int row = at.row - down.padding;
    const int left = 2 * at.column - across.padding;
    const int64_t plane = dp_input_pixels(args.shape.window);
    const int64_t channel_step = args.x_is_planar ? plane : 1;
    const int pixel_step = args.x_is_planar ? 1 : args.shape.in;
    const int64_t first =
        at.image * plane * args.shape.in + (int64_t{row} * across.in + left) * pixel_step;
    dp_await_inputs();
    if (dp_flat_index() >= pairs.count) {
        return;
    }
    float values[2 * pixel_channels];
#pragma unroll
    for (int i = 0; i < 2 * pixel_channels; i++) {
        const int pixel = i / pixel_channels;
        const int channel = i % pixel_channels;
        const bool exists = dp_is_inside(down, row) && dp_is_inside(across, left + pixel) &&
                            channel < args.shape.in;
        const int64_t index = first + pixel * pixel_step + channel * channel_step;
        values[i] = exists ? dp_load(args.x, DP_BF16, index) : 0;
    }
    dp_pack_of<DP_BF16, 2 * pixel_channels>::of(values).store(args.saved, dp_flat_index());
}

__host__ __device__ int steps_of(const dp_window &window) {
    return (window.down.taps * window.across.taps + step_taps - 1) / step_taps;
}

// Shared memory holds two buffers of inputs, each tap's offset, and the weights as [step, product,
// lane].
struct memory {
    char *inputs;
    int *offsets;
    uint4 *weights;

    __device__ explicit memory(const tiling &tiles)
        : inputs(dp_dynamic_shared()),
          offsets(reinterpret_cast<int *>(inputs + 2 * tiles.input_bytes())),
          weights(reinterpret_cast<uint4 *>(offsets + most_taps)) {
    }
};

// A lane has `Width` channels, two from each product.
template <int Width> __device__ int first_channel(int lane) {
    return static_cast<int>(blockIdx.y) * block_channels + lane / 4 * Width;
}

__device__ uint2 weights_at(const dp_conv2d_args &args, int channel, int tap) {
    const auto taps = static_cast<int>(dp_window_taps(args.shape.window));
    float values[pixel_channels];
#pragma unroll
    for (int i = 0; i < pixel_channels; i++) {
        const bool exists = channel < args.shape.out && tap < taps && i < args.shape.in;
        values[i] =
            exists ? dp_load(args.weight, DP_BF16, (channel * taps + tap) * args.shape.in + i) : 0;
    }
    return {dp_round_pair(values[0], values[1]), dp_round_pair(values[2], values[3])};
}

template <int Width>
__device__ void fetch_weights(const dp_conv2d_args &args, const tiling &tiles,
                              const memory &shared) {
    constexpr int step_words = Width / 2 * warp_threads;
    const auto own = static_cast<int>(threadIdx.x);
    for (int i = own; i < steps_of(args.shape.window) * step_words; i += dp_block_threads) {
        const int channel =
            first_channel<Width>(i % warp_threads) + i % step_words / warp_threads * 2;
        const int tap = i / step_words * step_taps + i % 4;
        const uint2 first = weights_at(args, channel, tap);
        const uint2 second = weights_at(args, channel + 1, tap);
        shared.weights[i] = {first.x, second.x, first.y, second.y};
    }
    if (own < most_taps) {
        shared.offsets[own] = tiles.tap_offset(args.shape.window, own);
    }
}

// Column 2t + e of a product is pixel t + 4e of its run, so a quad's lanes have neighbouring
// pixels.
template <int Width>
__device__ __forceinline__ void multiply(const dp_window &window, const tiling &tiles,
                                         const memory &shared, int buffer,
                                         float (&sums)[runs][Width / 2][4]) {
    const int lane = static_cast<int>(threadIdx.x) % warp_threads;
    const int row = static_cast<int>(threadIdx.x) / warp_threads * warp_rows;
    const int row_bytes = window.down.stride * tiles.columns * pixel_bytes;
    const int column_bytes = window.across.stride * pixel_bytes;
    const char *first = shared.inputs + buffer * tiles.input_bytes() + row * row_bytes +
                        (lane / 8 + lane / 4 % 2 * 4) * column_bytes;
    const uint4 *weights = shared.weights + lane;
    int offset = shared.offsets[lane % 4];
    for (int step = 0; step < steps_of(window); step++, weights += Width / 2 * warp_threads) {
        uint2 taps[runs];
#pragma unroll
        for (int run = 0; run < runs; run++) {
            taps[run] = *reinterpret_cast<const uint2 *>(first + offset + run / 2 * row_bytes +
                                                         run % 2 * product_pixels * column_bytes);
        }
        offset = shared.offsets[((step + 1) * step_taps + lane % 4) % most_taps];
#pragma unroll
        for (int product = 0; product < Width / 2; product++) {
            const uint4 filters = weights[product * warp_threads];
#pragma unroll
            for (int run = 0; run < runs; run++) {
                dp_warp_multiply(sums[run][product], filters, taps[run]);
            }
        }
    }
}

// What a thread has seen of its channels.
template <int Width> struct tally {
    dp_plain_sums sums[Width];
    float count;
};

template <int Width>
__device__ __forceinline__ void store_tile(const dp_conv2d_args &args, dp_place tile,
                                           const float (&sums)[runs][Width / 2][4],
                                           tally<Width> &seen) {
    using result = dp_pack_of<DP_BF16, Width>;
    const dp_window &window = args.shape.window;
    const auto own = static_cast<int>(threadIdx.x);
    const int channel = first_channel<Width>(own % warp_threads);
    const dp_patch<result> y(args.y, window.down.out, window.across.out, args.shape.out / Width,
                             {tile.image, tile.row * side + own / warp_threads * warp_rows,
                              tile.column * side + own % 4, channel / Width});
#pragma unroll
    for (int i = 0; i < 2 * runs; i++) {
        float values[Width];
#pragma unroll
        for (int k = 0; k < Width; k++) {
            values[k] = sums[i / 2][k / 2][k % 2 * 2 + i % 2];
        }
        if (args.bias != nullptr || args.relu) {
#pragma unroll
            for (int k = 0; k < Width; k++) {
                values[k] += args.bias != nullptr ? args.bias[channel + k] : 0;
                values[k] = !args.relu || dp_passes_relu(values[k]) ? values[k] : 0;
            }
        }
        const result rounded = result::of(values);
        y.store(i / 4, i % 4 * 4, rounded);
        if (args.parts != nullptr && y.holds(i / 4, i % 4 * 4)) {
            seen.count++;
#pragma unroll
            for (int k = 0; k < Width; k++) {
                seen.sums[k].add(rounded[k]);
            }
        }
    }
}

// One quad of each warp has a channel.
template <int Width>
__device__ void store_moments(const dp_conv2d_args &args, const tally<Width> &seen) {
    auto *all = reinterpret_cast<tally<Width> *>(dp_dynamic_shared());
    __syncthreads();
    all[threadIdx.x] = seen;
    __syncthreads();
    const auto own = static_cast<int>(threadIdx.x);
    const int channel = static_cast<int>(blockIdx.y) * block_channels + own;
    const auto holder = [&](int i) -> const tally<Width> & {
        return all[i / 4 * warp_threads + own / Width * 4 + i % 4];
    };
    if (own < quads * Width && channel < args.shape.out) {
        args.parts[int64_t{blockIdx.x} * args.shape.out + channel] = dp_merge_sums(
            dp_block_threads / quads, [&](int i) { return holder(i).count; },
            [&](int i) { return holder(i).sums[own % Width]; });
    }
}

template <int Width>
__global__ __launch_bounds__(dp_block_threads, resident_blocks) void convolve(
    const __grid_constant__ dp_conv2d_args args, const __grid_constant__ tiling tiles) {
    const memory shared(tiles);
    tally<Width> seen = {};
    dp_await_inputs();
    fetch_weights<Width>(args, tiles, shared);
    tiles.visit(
        [&](dp_place tile, int buffer) {
            tiles.fetch_inputs(args, tile, shared.inputs + buffer * tiles.input_bytes());
        },
        [&](dp_place tile, int buffer) {
            float sums[runs][Width / 2][4] = {};
            multiply<Width>(args.shape.window, tiles, shared, buffer, sums);
            if (first_channel<Width>(static_cast<int>(threadIdx.x) % warp_threads) <
                args.shape.out) {
                store_tile(args, tile, sums, seen);
            }
        });
    if (args.parts != nullptr) {
        store_moments(args, seen);
    }
}

template <int Width> dp_status launch(const dp_queue *queue, const dp_conv2d_args &args) {
    const tiling tiles(args.shape);
    const size_t weights = steps_of(args.shape.window) * Width / 2 * warp_threads * sizeof(uint4);
    const size_t working = 2 * tiles.input_bytes() + most_taps * sizeof(int) + weights;
    const dp_grid grid = {blocks_for(queue, args.shape), dim3(dp_block_threads),
                          std::max(working, dp_block_threads * sizeof(tally<Width>))};
    return dp_launch(queue, convolve<Width>, grid, args, tiles);
}

dp_places padded_pairs(const dp_conv2d_shape &shape) {
    return {shape.images, padded_size(shape.window.down), padded_size(shape.window.across) / 2, 1};
}

} // namespace

bool dp_stem_accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    constexpr int64_t most_inputs = 2048;        // of a tile
    constexpr int widest = 2 * dp_block_threads; // so that a block copies at least one row at once
    constexpr int most_channels = 4 * block_channels;
    const int64_t columns = span_of(shape->window.across);
    return queue->code_level >= 80 && shape->type == DP_BF16 && shape->groups == 1 &&
           shape->in <= pixel_channels && shape->out % 8 == 0 && shape->out <= most_channels &&
           dp_window_taps(shape->window) <= most_taps && shape->window.down.out >= side / 2 &&
           shape->window.across.out >= side / 2 && columns <= widest &&
           span_of(shape->window.down) * columns <= most_inputs;
}

size_t dp_stem_saved_bytes(const dp_conv2d_shape *shape) {
    return static_cast<size_t>(padded_pairs(*shape).count) * 2 * pixel_bytes;
}

int64_t dp_stem_parts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    return blocks_for(queue, *shape).x;
}

dp_status dp_stem_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const dp_places pairs = padded_pairs(shape);
    DP_TRY(dp_launch(queue, pad_images, pairs.grid(), *args, pairs));
    return shape.out <= block_channels / 2 ? launch<4>(queue, *args) : launch<8>(queue, *args);
}
