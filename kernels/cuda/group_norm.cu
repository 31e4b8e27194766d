#include "runtime/backend/kernels/group_norm.h"

#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/vectors.cuh"

#include <algorithm>

namespace {

// A block takes one band of an image's pixels, and one tile of its channels. Each x keeps to an
// octet of channels, whose constants and sums stay in registers; the y take turns at the pixels.
struct tiling {
    dim3 block;
    unsigned tiles;
    unsigned bands;

    tiling(const dp_queue *queue, const dp_group_norm_args &args) {
        constexpr int64_t widest = 16;
        constexpr int64_t fewest_turns = 8;   // so that a thread's constants are worth loading
        constexpr int64_t most_turns = 128;   // so that a thread's fp32 sums stay accurate
        constexpr int64_t blocks_to_fill = 8; // a multiprocessor
        const int64_t octets = dp_octets(args.channels);
        tiles = static_cast<unsigned>(dp_blocks_for(octets, widest));
        block.x = static_cast<unsigned>(dp_blocks_for(octets, tiles));
        block.y = static_cast<unsigned>(std::min<int64_t>(
            dp_block_threads / block.x, dp_blocks_for(args.pixels, fewest_turns)));
        const int64_t turns = dp_blocks_for(args.pixels, block.y);
        const int64_t to_fill =
            dp_blocks_for(queue->processors * blocks_to_fill, args.images * tiles);
        bands = static_cast<unsigned>(
            std::max(std::min(to_fill, turns / fewest_turns), dp_blocks_for(turns, most_turns)));
    }

    dp_grid grid(const dp_group_norm_args &args) const {
        return {dim3(static_cast<unsigned>(args.images * bands * tiles)), block};
    }
};

// One thread's part of that.
struct share {
    int64_t image;
    int64_t band; // counted over all images
    int tile_channel;
    int channel;
    int lanes;
    int turns;
    int64_t first; // element
    int64_t step;

    // Going through the blocks in reverse starts with what the kernel before left in L2.
    __device__ share(const dp_group_norm_args &args, const tiling &tiled, bool reversed) {
        const unsigned block = reversed ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
        const unsigned own_band = block / tiled.tiles;
        band = own_band;
        image = own_band / tiled.bands;
        tile_channel = static_cast<int>(block % tiled.tiles * blockDim.x) * dp_octet_width;
        channel = tile_channel + static_cast<int>(threadIdx.x) * dp_octet_width;
        lanes = dp_lanes_before(args.channels, channel);
        const unsigned stride = tiled.bands * blockDim.y;
        const unsigned pixel = own_band % tiled.bands * blockDim.y + threadIdx.y;
        const auto pixels = static_cast<unsigned>(args.pixels);
        turns =
            lanes > 0 && pixel < pixels ? static_cast<int>((pixels - pixel - 1) / stride + 1) : 0;
        first = (image * args.pixels + pixel) * args.channels + channel;
        step = int64_t{stride} * args.channels;
    }

    // Calls use(lane, channel, group) for each lane. Those past the last channel repeat it.
    template <typename Use>
    __device__ __forceinline__ void each_channel(const dp_group_norm_args &args, Use use) const {
        const int width = dp_group_width(&args);
        int own = min(channel, args.channels - 1);
        int group = own / width;
        DP_EACH_LANE (lane) {
            use(lane, own, image * args.groups + group);
            own = min(own + 1, args.channels - 1);
            group += own == (group + 1) * width;
        }
    }

    // Calls use(element, x, dy) for each of the thread's octets, with 64 bytes of loads in flight.
    // Without `Both`, dy is x again.
    template <typename T, bool Both, typename Use>
    __device__ __forceinline__ void visit(const dp_group_norm_args &args, Use use) const {
        constexpr int together = 64 / sizeof(dp_packed<T>) / (Both ? 2 : 1);
#pragma unroll 1
        for (int turn = 0; turn < turns; turn += together) {
            dp_packed<T> x[together] = {};
            dp_packed<T> dy[together] = {};
#pragma unroll
            for (int i = 0; i < together; i++) {
                const int64_t at = first + min(turn + i, turns - 1) * step;
                x[i] = dp_load_packed<T>(args.x, at, lanes);
                dy[i] = Both ? dp_load_packed<T>(args.dy, at, lanes) : x[i];
            }
#pragma unroll
            for (int i = 0; i < together; i++) {
                if (turn + i < turns) {
                    use(first + (turn + i) * step, dp_widen(x[i]), dp_widen(dy[i]));
                }
            }
        }
    }
};

// Forward sums distances from a thread's first value, which stay small where x's squares would not.
template <typename T, bool Backward>
__global__ void __launch_bounds__(dp_block_threads)
    sum_bands(const __grid_constant__ dp_group_norm_args args, const tiling tiled,
              dp_sum_pair *sums) {
    __shared__ dp_sum_pair staged[dp_octet_width][dp_block_threads + 1];
    const share own(args, tiled, true);
    dp_await_inputs();
    dp_octet centre = {};
    if constexpr (Backward) {
        own.each_channel(args, [&](int lane, int /*channel*/, int64_t group) {
            centre.at[lane] = args.saved[group].mean;
        });
    } else if (own.turns > 0) {
        centre = dp_load_octet<T>(args.x, own.first, own.lanes);
    }
    dp_octet plain = {};
    dp_octet product = {};
    own.visit<T, Backward>(args, [&](int64_t /*element*/, const dp_octet &x, const dp_octet &dy) {
        DP_EACH_LANE (lane) {
            const float distance = x.at[lane] - centre.at[lane];
            const float term = Backward ? dy.at[lane] : distance;
            plain.at[lane] += term;
            product.at[lane] = fmaf(term, distance, product.at[lane]);
        }
    });
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    DP_EACH_LANE (lane) {
        dp_sum_pair pair = {plain.at[lane], product.at[lane]};
        if constexpr (!Backward) {
            const double shift = centre.at[lane];
            const double whole = pair.plain + own.turns * shift;
            pair = {whole, pair.product + shift * (pair.plain + whole)};
        }
        staged[lane][thread] = pair;
    }
    __syncthreads();
    const int count =
        min(static_cast<int>(blockDim.x) * dp_octet_width, args.channels - own.tile_channel);
    for (auto i = static_cast<int>(thread); i < count;
         i += static_cast<int>(blockDim.x * blockDim.y)) {
        dp_sum_pair total = {0, 0};
        for (unsigned y = 0; y < blockDim.y; y++) {
            const dp_sum_pair pair =
                staged[i % dp_octet_width][y * blockDim.x + i / dp_octet_width];
            total = {total.plain + pair.plain, total.product + pair.product};
        }
        sums[own.band * args.channels + own.tile_channel + i] = total;
    }
}

// The sum over the lanes of a warp that differ in the bits from `lowest` to below `end`.
__device__ dp_sum_pair add_lanes(dp_sum_pair pair, int lowest, int end) {
    for (int distance = lowest; distance < end; distance *= 2) {
        pair.plain += __shfl_xor_sync(~0U, pair.plain, distance);
        pair.product += __shfl_xor_sync(~0U, pair.product, distance);
    }
    return pair;
}

// A warp takes a group: `across` channels at a time, with its other lanes sharing the bands.
__global__ void __launch_bounds__(dp_block_threads)
    finish_groups(const __grid_constant__ dp_group_norm_args args, const dp_group_workspace space,
                  int bands, int across, bool backward) {
    const int64_t group = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / dp_warp;
    const auto lane = static_cast<int>(threadIdx.x % dp_warp);
    const int width = dp_group_width(&args);
    dp_await_inputs();
    if (group >= args.images * args.groups) {
        return;
    }
    const dp_sum_pair *sums = space.sums + group / args.groups * bands * args.channels;
    dp_sum_pair total = {0, 0};
    for (int done = 0; done < width; done += across) {
        const bool is_inside = done + lane % across < width;
        const int64_t channel = group % args.groups * width + done + lane % across;
        dp_sum_pair own = {0, 0};
#pragma unroll 4
        for (int band = is_inside ? lane / across : bands; band < bands; band += dp_warp / across) {
            const dp_sum_pair pair = sums[int64_t{band} * args.channels + channel];
            own = {own.plain + pair.plain, own.product + pair.product};
        }
        own = add_lanes(own, across, dp_warp);
        if (backward && is_inside && lane < across) {
            own = dp_finish_channel(&args, &space, group, channel, own);
        }
        total = {total.plain + own.plain, total.product + own.product};
    }
    total = add_lanes(total, 1, across);
    if (lane == 0) {
        dp_finish_group(&args, &space, backward, group, total);
    }
}

template <typename T>
__global__ void __launch_bounds__(dp_block_threads)
    normalize(const __grid_constant__ dp_group_norm_args args, const tiling tiled) {
    const share own(args, tiled, false);
    dp_await_inputs();
    dp_octet mean, scale, bias;
    own.each_channel(args, [&](int lane, int channel, int64_t group) {
        const dp_statistics statistics = args.saved[group];
        mean.at[lane] = statistics.mean;
        scale.at[lane] = statistics.inverse_deviation * dp_group_weight(&args, channel);
        bias.at[lane] = args.bias != nullptr ? args.bias[channel] : 0;
    });
    own.visit<T, false>(args, [&](int64_t element, dp_octet x, const dp_octet & /*dy*/) {
        DP_EACH_LANE (lane) {
            const float y = (x.at[lane] - mean.at[lane]) * scale.at[lane] + bias.at[lane];
            x.at[lane] = args.relu && y <= 0 ? 0 : y;
        }
        dp_store_octet<T>(args.y, element, x, own.lanes);
    });
}

template <typename T>
__global__ void __launch_bounds__(dp_block_threads)
    differentiate(const __grid_constant__ dp_group_norm_args args, const tiling tiled,
                  const dp_group_slope *slopes) {
    const share own(args, tiled, false);
    dp_await_inputs();
    dp_octet mean, scale, slope, offset;
    own.each_channel(args, [&](int lane, int channel, int64_t group) {
        const dp_statistics statistics = args.saved[group];
        mean.at[lane] = statistics.mean;
        scale.at[lane] = statistics.inverse_deviation * dp_group_weight(&args, channel);
        slope.at[lane] = slopes[group].slope;
        offset.at[lane] = slopes[group].offset;
    });
    own.visit<T, true>(args, [&](int64_t element, const dp_octet &x, dp_octet dy) {
        DP_EACH_LANE (lane) {
            dy.at[lane] = dy.at[lane] * scale.at[lane] -
                          (x.at[lane] - mean.at[lane]) * slope.at[lane] - offset.at[lane];
        }
        dp_store_octet<T>(args.dx, element, dy, own.lanes);
    });
}

template <bool Backward>
dp_status take_sums(const dp_queue *queue, const dp_group_norm_args &args, const tiling &tiled) {
    const dp_group_workspace space = dp_group_workspace_of(&args, tiled.bands);
    DP_TRY(dp_launch(queue,
                     args.type == DP_F32 ? sum_bands<float, Backward>
                                         : sum_bands<__nv_bfloat16, Backward>,
                     tiled.grid(args), args, tiled, space.sums));
    int across = 1;
    while (across < dp_warp && across < dp_group_width(&args)) {
        across *= 2;
    }
    const int64_t blocks = dp_blocks_for(args.images * args.groups, dp_block_threads / dp_warp);
    return dp_launch(queue, finish_groups,
                     {dim3(static_cast<unsigned>(blocks)), dim3(dp_block_threads)}, args, space,
                     static_cast<int>(tiled.bands), across, Backward);
}

} // namespace

size_t dp_cuda_group_norm_scratch(const dp_queue *queue, const dp_group_norm_args *args) {
    return dp_group_workspace_bytes(args, tiling(queue, *args).bands);
}

dp_status dp_cuda_group_norm_forward(const dp_queue *queue, const dp_group_norm_args *args) {
    const tiling tiled(queue, *args);
    DP_TRY(take_sums<false>(queue, *args, tiled));
    return dp_launch(queue, args->type == DP_F32 ? normalize<float> : normalize<__nv_bfloat16>,
                     tiled.grid(*args), *args, tiled);
}

dp_status dp_cuda_group_norm_backward(const dp_queue *queue, const dp_group_norm_args *args) {
    const tiling tiled(queue, *args);
    const dp_group_workspace space = dp_group_workspace_of(args, tiled.bands);
    DP_TRY(take_sums<true>(queue, *args, tiled));
    DP_TRY(dp_finish_sums(
        queue, {space.shares, args->images, args->channels, 2, {args->dweight, args->dbias}}));
    if (args->dx == nullptr) {
        return DP_OK;
    }
    return dp_launch(queue,
                     args->type == DP_F32 ? differentiate<float> : differentiate<__nv_bfloat16>,
                     tiled.grid(*args), *args, tiled, space.slopes);
}
