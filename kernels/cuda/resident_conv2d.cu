#include "kernels/cuda/resident_conv2d.h"

#include "kernels/cuda/conv2d_shares.cuh"
#include "kernels/cuda/resident_image.cuh"

namespace {

using bf16 = __nv_bfloat16;

constexpr int taps = 9;
constexpr int tile = 32; // channels or pixels on each side of a warp's sums
constexpr int slide_warps = 7;
constexpr int most_shared_bytes = 96 * 1024;

__device__ __forceinline__ char *block_memory() {
    extern __shared__ __align__(16) char resident_memory[];
    return resident_memory;
}

// Lays the weights out as lanes will hold them: [rows / 16, depth / 16, taps, lane, 8]. The first
// copy is for forward. The second, transposed and mirrored, makes dx a convolution of dy.
__global__ void pack_weights(const bf16 *weight, bf16 *packed, int in, int out) {
    const int i =
        static_cast<int>(blockIdx.x) * static_cast<int>(blockDim.x) + static_cast<int>(threadIdx.x);
    const bool mirrored = blockIdx.y == 1;
    const int element = i % 8;
    const int lane = i / 8 % dp_warp;
    const int tap = i / (8 * dp_warp) % taps;
    const int square = i / (8 * dp_warp * taps);
    const int across = (mirrored ? out : in) / 16;
    const int row = square / across * 16 + element / 2 % 2 * 8 + lane / 4;
    const int column = square % across * 16 + element / 4 * 8 + lane % 4 * 2 + element % 2;
    dp_await_inputs();
    packed[blockIdx.y * in * out * taps + i] =
        weight[mirrored ? (column * in + row) * taps + taps - 1 - tap
                        : (row * in + column) * taps + tap];
}

struct slide_args {
    dp_resident_image image;
    int channels; // of the result
    const bf16 *from;
    const uint4 *packed;
    bf16 *to;
    const float *bias;
    bool relu;
    const bf16 *mask;
};

__device__ __forceinline__ dp_warp_sums slide_tile(const slide_args &args, const char *shared,
                                                   int channel, int pixel, int lane) {
    const dp_resident_image &image = args.image;
    const int chunks = image.channels / 16;
    const char *corners[2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int own = min(pixel + 16 * half + dp_square_place(lane), image.pixels() - 1);
        corners[half] = shared + image.corner(own) * image.place_bytes() + dp_square_byte(lane);
    }
    dp_warp_sums sums = {};
    for (int chunk = 0; chunk < chunks; chunk++) {
        const uint4 *weights =
            args.packed + (channel / 16 * chunks + chunk) * taps * dp_warp + lane;
#pragma unroll
        for (int tap = 0; tap < taps; tap++) {
            const uint4 a[] = {weights[tap * dp_warp], weights[(chunks * taps + tap) * dp_warp]};
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const uint4 b = dp_load_square<false>(
                    corners[half] + image.reach(tap) * image.place_bytes() + 32 * chunk);
                sums.add(a, 2 * half, b.x, b.y);
                sums.add(a, 2 * half + 1, b.z, b.w);
            }
        }
    }
    return sums;
}

__device__ __forceinline__ void store_tile(const slide_args &args, const dp_warp_sums &sums,
                                           int first_channel, int first_pixel, int lane) {
    const int pixels = args.image.pixels();
#pragma unroll
    for (int line = 0; line < 4; line++) {
        const int channel = first_channel + 8 * line + lane / 4;
        const int64_t plane = (int64_t{blockIdx.x} * args.channels + channel) * pixels;
        const float bias = args.bias != nullptr ? args.bias[channel] : 0;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const int pixel = first_pixel + 8 * j + 2 * (lane % 4);
            if (pixel >= pixels) {
                continue;
            }
            float pair[2];
#pragma unroll
            for (int k = 0; k < 2; k++) {
                const float value = sums.at[line / 2][j][line % 2 * 2 + k] + bias;
                const bool masked =
                    args.mask != nullptr && __bfloat162float(args.mask[plane + pixel + k]) <= 0;
                pair[k] = masked || (args.relu && value < 0) ? 0 : value;
            }
            *reinterpret_cast<uint32_t *>(args.to + plane + pixel) =
                dp_round_pair(pair[0], pair[1]);
        }
    }
}

// A block convolves one image.
__global__ __launch_bounds__(slide_warps *dp_warp, 2) void slide(const slide_args args) {
    char *shared = block_memory();
    const dp_resident_image &image = args.image;
    image.clear(shared);
    __syncthreads();
    dp_await_inputs();
    image.fill(shared, args.from + int64_t{blockIdx.x} * image.channels * image.pixels());
    __syncthreads();
    const int lane = static_cast<int>(threadIdx.x) % dp_warp;
    const int across = (image.pixels() + tile - 1) / tile;
    for (int i = static_cast<int>(threadIdx.x) / dp_warp; i < args.channels / tile * across;
         i += slide_warps) {
        const int channel = i / across * tile;
        const int pixel = i % across * tile;
        store_tile(args, slide_tile(args, shared, channel, pixel, lane), channel, pixel, lane);
    }
}

__host__ __device__ dp_resident_image image_of(const dp_conv2d_shape &shape, int channels) {
    return {shape.window.down.in, shape.window.across.in, channels};
}

// Sums over places, since dy's border is zero. The first tap's warp also sums dy alone.
__device__ __forceinline__ void correlate_image(const dp_resident_image &image, const char *x,
                                                const char *dy, dp_warp_sums &sums,
                                                dp_warp_sums &totals, bool with_totals) {
    const int lane = static_cast<int>(threadIdx.x) % dp_warp;
    const int own = dp_square_place(lane) * image.place_bytes() + dp_square_byte(lane);
    x += own + image.reach(static_cast<int>(threadIdx.x) / dp_warp) * image.place_bytes();
    dy += own + image.reach(4) * image.place_bytes();
    const int end = (image.corner(image.pixels() - 1) + 1) * image.place_bytes();
#pragma unroll 2
    for (int at = 0; at < end; at += 16 * image.place_bytes()) {
        const uint4 a[] = {dp_load_square<true>(dy + at), dp_load_square<true>(dy + at + 32)};
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const uint4 b = dp_load_square<true>(x + at + 32 * half);
            sums.add(a, 2 * half, b.x, b.z);
            sums.add(a, 2 * half + 1, b.y, b.w);
        }
        if (with_totals) {
            const uint32_t ones = 0x3F803F80;
            totals.add(a, 0, ones, ones);
        }
    }
}

// Goes through shared memory, so that global memory sees whole rows of [tile, taps].
__device__ __forceinline__ void store_weights(const dp_warp_sums &sums, float *shared, float *to,
                                              int in) {
    const int lane = static_cast<int>(threadIdx.x) % dp_warp;
#pragma unroll
    for (int n = 0; n < 32; n++) {
        const int row = n / 16 * 16 + n % 4 / 2 * 8 + lane / 4;
        const int column = n / 4 % 4 * 8 + lane % 4 * 2 + n % 2;
        shared[row * (tile * taps + 1) + column * taps + threadIdx.x / dp_warp] =
            sums.at[n / 16][n / 4 % 4][n % 4];
    }
    __syncthreads();
#pragma unroll 8
    for (int row = 0; row < tile; row++) {
        to[row * in * taps + threadIdx.x] = shared[row * (tile * taps + 1) + threadIdx.x];
    }
}

// A block takes a tile of the weights, with a warp for each tap, and a share of the images. It
// writes its rows of dweights [shares, out, in, taps] and dbiases [shares, out].
__global__ __launch_bounds__(taps *dp_warp, 2) void correlate(const dp_conv2d_args args,
                                                              float *dweights, float *dbiases) {
    char *shared = block_memory();
    const dp_conv2d_shape &shape = args.shape;
    const dp_resident_image image = image_of(shape, tile);
    const int in = static_cast<int>(blockIdx.y) * tile;
    const int out = static_cast<int>(blockIdx.z) * tile;
    const bool with_totals = args.dbias != nullptr && in == 0 && threadIdx.x < dp_warp;
    char *dy = shared + image.bytes();
    image.clear(shared);
    image.clear(dy);
    dp_await_inputs();
    dp_warp_sums sums = {};
    dp_warp_sums totals = {};
    for (int64_t n = blockIdx.x; n < shape.images; n += gridDim.x) {
        __syncthreads();
        image.fill(shared,
                   static_cast<const bf16 *>(args.x) + (n * shape.in + in) * image.pixels());
        image.fill(dy, static_cast<const bf16 *>(args.dy) + (n * shape.out + out) * image.pixels());
        __syncthreads();
        correlate_image(image, shared, dy, sums, totals, with_totals);
    }
    __syncthreads();
    const int64_t line = int64_t{blockIdx.x} * shape.out + out;
    store_weights(sums, reinterpret_cast<float *>(shared), dweights + (line * shape.in + in) * taps,
                  shape.in);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if (with_totals && threadIdx.x % 4 == 0) {
            dbiases[line + 8 * i + threadIdx.x / 4] = totals.at[i / 2][0][i % 2 * 2];
        }
    }
}

// Enough to put two blocks on each multiprocessor, with equally many images each.
int64_t shares_of(const dp_queue *queue, const dp_conv2d_shape &shape) {
    const int64_t wanted = dp_blocks_for(2 * queue->processors, shape.in / tile * shape.out / tile);
    const int64_t most = wanted < DP_CONV2D_MOST_SHARES ? wanted : DP_CONV2D_MOST_SHARES;
    return dp_blocks_for(shape.images, dp_blocks_for(shape.images, most));
}

dp_status launch_slide(const dp_queue *queue, int64_t images, const slide_args &args) {
    return dp_launch(queue, slide,
                     {dim3(static_cast<unsigned>(images)), dim3(slide_warps * dp_warp),
                      static_cast<size_t>(args.image.bytes())},
                     args);
}

dp_status parameter_gradients(const dp_queue *queue, const dp_conv2d_args &args) {
    const dp_conv2d_shape &shape = args.shape;
    const int64_t shares = shares_of(queue, shape);
    const size_t image_bytes = 2 * static_cast<size_t>(image_of(shape, tile).bytes());
    const size_t sums_bytes = tile * (tile * taps + 1) * sizeof(float);
    const dp_grid grid = {dim3(static_cast<unsigned>(shares), shape.in / tile, shape.out / tile),
                          dim3(taps * dp_warp),
                          image_bytes > sums_bytes ? image_bytes : sums_bytes};
    DP_TRY(dp_launch(queue, correlate, grid, args, static_cast<float *>(args.scratch),
                     dp_conv2d_bias_shares(args, shares)));
    return dp_add_conv2d_shares(queue, args, shares);
}

bool keeps_size(dp_axis axis) {
    const int longest = 64;
    return axis.taps == 3 && axis.stride == 1 && axis.padding == 1 && axis.dilation == 1 &&
           axis.in <= longest;
}

bool has_few_channels(int32_t channels) {
    return channels == tile || channels == 2 * tile;
}

} // namespace

bool dp_resident_conv2d_accepts(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const dp_resident_image image = image_of(shape, tile);
    return queue->code_level >= 80 && shape.type == DP_BF16 && shape.groups == 1 &&
           keeps_size(shape.window.down) && keeps_size(shape.window.across) &&
           has_few_channels(shape.in) && has_few_channels(shape.out) && image.pixels() % 2 == 0 &&
           2 * image.bytes() <= most_shared_bytes && shape.images <= INT32_MAX;
}

dp_status dp_resident_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_shape &shape = request->args->shape;
    *request->saved_bytes = 2 * dp_conv2d_weights(&shape) * sizeof(bf16);
    *request->scratch_bytes = dp_conv2d_shares_bytes(shape, shares_of(queue, shape));
    return DP_OK;
}

dp_status dp_resident_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    const auto blocks = static_cast<unsigned>(dp_conv2d_weights(&shape) / dp_block_threads);
    DP_TRY(dp_launch(queue, pack_weights,
                     {dim3(blocks, args->wants_dx ? 2 : 1), dim3(dp_block_threads)},
                     static_cast<const bf16 *>(args->weight), static_cast<bf16 *>(args->saved),
                     shape.in, shape.out));
    return launch_slide(queue, shape.images,
                        {image_of(shape, shape.in), shape.out, static_cast<const bf16 *>(args->x),
                         static_cast<const uint4 *>(args->saved), static_cast<bf16 *>(args->y),
                         args->bias, args->relu, nullptr});
}

dp_status dp_resident_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape &shape = args->shape;
    if (args->dweight != nullptr || args->dbias != nullptr) {
        DP_TRY(parameter_gradients(queue, *args));
    }
    if (args->dx == nullptr) {
        return DP_OK;
    }
    const uint4 *mirrored = static_cast<const uint4 *>(args->saved) + dp_conv2d_weights(&shape) / 8;
    return launch_slide(queue, shape.images,
                        {image_of(shape, shape.out), shape.in, static_cast<const bf16 *>(args->dy),
                         mirrored, static_cast<bf16 *>(args->dx), nullptr, false,
                         args->mask_dx ? static_cast<const bf16 *>(args->x) : nullptr});
}
