// How a block of BatchNorm's threads covers one part of its channels in [rows, channels, inner].
#ifndef DP_KERNELS_CUDA_CHANNEL_WALK_CUH
#define DP_KERNELS_CUDA_CHANNEL_WALK_CUH

#include "kernels/cuda/reduce.cuh"
#include "runtime/backend/kernels/batch_norm.h"

#include <cuda_bf16.h>

// A block takes `Across` channels, and gives each `lanes` threads. A thread reads `Width`
// neighbours at once. blockIdx.y is the part.
template <typename Element, int Width, int Across> struct dp_channel_walk {
    static constexpr int width = Width;
    static constexpr int across = Across;
    static constexpr int lanes = dp_block_threads / Across;

    struct alignas(sizeof(Element) * Width) pack {
        Element at[Width];
    };

    static __device__ int lane() {
        return static_cast<int>(threadIdx.x / Across);
    }

    // Threads past the last channel repeat it, so that they can join the block's sums.
    static __device__ int64_t channel(const dp_batch_norm_args &args) {
        return min(own_channel(), args.channels - 1);
    }

    // True in one thread for each channel of the block.
    static __device__ bool leads(const dp_batch_norm_args &args) {
        return lane() == 0 && own_channel() < args.channels;
    }

    // The part's first pack, counted along a channel.
    static __device__ int64_t part_start(const dp_batch_norm_args &args, unsigned part) {
        const int64_t packs = args.rows * (args.inner / Width);
        return min(packs, dp_blocks_for(packs, args.parts) * part);
    }

    // Over a channel's lanes, in a fixed order. Every thread of the block calls it.
    template <typename T> static __device__ T sum(T value) {
        return dp_team_sum<dp_block_threads, Across>(value);
    }

    // Calls use(index, load(index)) on this thread's packs, with `Depth` loads in flight.
    template <int Depth, typename Load, typename Use>
    static __device__ void visit(const dp_batch_norm_args &args, Load load, Use use) {
        const int64_t run = args.inner / Width;
        const int64_t first = part_start(args, blockIdx.y) + lane();
        const int64_t end = own_channel() < args.channels ? part_start(args, blockIdx.y + 1) : 0;
        const int64_t gap = (args.channels - 1) * run;
        const int64_t stride = lanes + lanes / run * gap;
        const int64_t drift = lanes % run;
        int64_t place = first % run;
        int64_t index = first + first / run * gap + own_channel() * run;
        for (int64_t left = end - first; left > 0; left -= Depth * lanes) {
            int64_t indices[Depth];
            decltype(load(index)) loaded[Depth];
#pragma unroll
            for (int i = 0; i < Depth; i++) {
                indices[i] = index;
                if (i * lanes < left) {
                    loaded[i] = load(index);
                }
                place += drift;
                index += stride + (place >= run ? gap : 0);
                place -= place >= run ? run : 0;
            }
#pragma unroll
            for (int i = 0; i < Depth; i++) {
                if (i * lanes < left) {
                    use(indices[i], loaded[i]);
                }
            }
        }
    }

  private:
    static __device__ int64_t own_channel() {
        return int64_t{blockIdx.x} * Across + threadIdx.x % Across;
    }
};

// Calls launch(walk, grid) with the widest walk that the shape allows.
template <typename Element, typename Launch>
dp_status dp_walk_channels_of(const dp_batch_norm_args &args, Launch launch) {
    const auto with = [&](auto walk) {
        const dim3 blocks(static_cast<unsigned>(dp_blocks_for(args.channels, walk.across)),
                          static_cast<unsigned>(args.parts));
        return launch(walk, dp_grid{blocks, dim3(dp_block_threads)});
    };
    switch (dp_batch_norm_tile(args.channels, args.inner)) {
    case 32:
        return with(dp_channel_walk<Element, 1, 32>());
    case 16:
        return with(dp_channel_walk<Element, 1, 16>());
    case 8:
        return with(dp_channel_walk<Element, 1, 8>());
    case 4:
        return with(dp_channel_walk<Element, 1, 4>());
    default:
        break;
    }
    constexpr int widest = 16 / sizeof(Element);
    if (args.inner % widest == 0) {
        return with(dp_channel_walk<Element, widest, 1>());
    }
    return args.inner % 4 == 0 ? with(dp_channel_walk<Element, 4, 1>())
                               : with(dp_channel_walk<Element, 1, 1>());
}

template <typename Launch>
dp_status dp_walk_channels(const dp_batch_norm_args &args, Launch launch) {
    return args.type == DP_F32 ? dp_walk_channels_of<float>(args, launch)
                               : dp_walk_channels_of<__nv_bfloat16>(args, launch);
}

#endif
