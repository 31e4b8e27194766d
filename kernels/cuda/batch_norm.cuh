// What BatchNorm's two directions share. Each takes three launches: blocks sum their parts of the
// columns, a small kernel combines the parts of each channel, and a last one applies the result.
#ifndef DP_KERNELS_CUDA_BATCH_NORM_CUH
#define DP_KERNELS_CUDA_BATCH_NORM_CUH

#include "kernels/cuda/column_walk.cuh"
#include "kernels/cuda/reduce.cuh"
#include "runtime/backend/kernels/batch_norm.h"

namespace dp_norm {

// With this many blocks on a multiprocessor, a thread has registers for eight loads in flight.
constexpr int resident_blocks = 2;
constexpr int single_depth = 8; // for a kernel that reads one array
constexpr int double_depth = 4;

#define DP_WALK_KERNEL __global__ __launch_bounds__(dp_block_threads, dp_norm::resident_blocks) void

inline dp_channel_matrix matrix_of(const dp_batch_norm_args &args) {
    return {args.type, args.rows, args.channels * args.inner};
}

inline dp_column_walk walk_of(const dp_queue *queue, const dp_batch_norm_args &args, int depth) {
    return matrix_of(args).walk(depth, int64_t{queue->processors} * resident_blocks);
}

template <typename Use> dp_status with_pack(const dp_batch_norm_args &args, Use use) {
    return dp_with_pack(args.type, matrix_of(args).width > 1, use);
}

// Partial results, as [rows, channels, inner].
template <typename T> struct parts {
    const T *entries;
    int64_t rows;
    int64_t inner;
};

template <typename T>
parts<T> parts_of(const dp_batch_norm_args &args, const dp_column_walk &walk) {
    const int64_t joined = matrix_of(args).elements / (args.channels * args.inner);
    return {static_cast<const T *>(args.scratch), walk.parts * joined, args.inner};
}

// A block combines the parts of this many channels.
constexpr int block_channels = 4;

inline dp_grid combining_grid(const dp_batch_norm_args &args) {
    return {dim3(static_cast<unsigned>(dp_blocks_for(args.channels, block_channels))),
            dim3(dp_block_threads)};
}

// Threads past the last channel repeat it, so that they can join the block's sums.
struct combiner {
    int64_t channel;
    bool leads; // true in one thread for each channel

    __device__ explicit combiner(int64_t channels) : channels_(channels) {
        const int64_t own = int64_t{blockIdx.x} * block_channels + threadIdx.x % block_channels;
        channel = min(own, channels - 1);
        leads = threadIdx.x < block_channels && own < channels;
    }

    template <typename T, typename Use>
    __device__ __forceinline__ void visit(const parts<T> &all, Use use) const {
        constexpr int lanes = dp_block_threads / block_channels;
        constexpr int depth = 5;
        const int64_t count = all.rows * all.inner;
        for (int64_t first = threadIdx.x / block_channels; first < count; first += depth * lanes) {
            T loaded[depth] = {};
#pragma unroll
            for (int i = 0; i < depth; i++) {
                const int64_t entry = first + i * lanes;
                const int64_t row = all.inner == 1 ? entry : entry / all.inner;
                if (entry < count) {
                    loaded[i] = all.entries[entry + (row * (channels_ - 1) + channel) * all.inner];
                }
            }
#pragma unroll
            for (const T &entry : loaded) {
                use(entry);
            }
        }
    }

    template <typename T> __device__ T sum(T value) const {
        return dp_team_sum<dp_block_threads, block_channels>(value);
    }

  private:
    int64_t channels_;
};

} // namespace dp_norm

#endif
