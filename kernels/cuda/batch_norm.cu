// Two launches each way: one fills the slots, and each block of the next combines its channel's.
#include "kernels/cuda/channel_walk.cuh"

// Four blocks on a multiprocessor hold the whole grid at once on a large GPU.
#define WALK_KERNEL __global__ __launch_bounds__(dp_block_threads, 4) void

namespace {

// Combines the moments that `each` hands to its argument, over all of a channel's lanes.
template <typename Walk, typename Each> __device__ dp_moments combine(int64_t count, Each each) {
    double sum = 0;
    each([&](const dp_moments &part) { sum += part.count * dp_exact_mean(&part); });
    sum = Walk::sum(sum);
    const double mean = count > 0 ? sum / static_cast<double>(count) : 0;
    float squares = 0;
    each([&](const dp_moments &part) {
        const auto distance = static_cast<float>(dp_exact_mean(&part) - mean);
        squares += part.squares + part.count * distance * distance;
    });
    return dp_make_moments(static_cast<float>(count), mean, Walk::sum(squares));
}

template <typename Walk> __device__ auto reader_of(const void *array) {
    return [packs = static_cast<const typename Walk::pack *>(array)](int64_t i) {
        return packs[i];
    };
}

// A thread sums distances from its own first value, so that a large mean cancels nothing.
template <typename Walk> WALK_KERNEL measure(const __grid_constant__ dp_batch_norm_args args) {
    dp_await_inputs();
    int seen = 0;
    float origin = 0;
    float sum = 0;
    float squares = 0;
    Walk::template visit<4>(args, reader_of<Walk>(args.x), [&](int64_t, const auto &x) {
        origin = seen == 0 ? static_cast<float>(x.at[0]) : origin;
        seen += Walk::width;
#pragma unroll
        for (const float value : x.at) {
            sum += value - origin;
            squares = fmaf(value - origin, value - origin, squares);
        }
    });
    const float shift = seen > 0 ? sum / static_cast<float>(seen) : 0;
    const dp_moments own = dp_make_moments(
        static_cast<float>(seen), static_cast<double>(origin) + shift, squares - sum * shift);
    const int64_t packs =
        Walk::part_start(args, blockIdx.y + 1) - Walk::part_start(args, blockIdx.y);
    const dp_moments part = combine<Walk>(packs * Walk::width, [&](auto add) { add(own); });
    if (Walk::leads(args)) {
        args.moments[Walk::channel(args) * args.slots + args.first_slot + blockIdx.y] = part;
    }
}

template <typename Walk>
__device__ dp_statistics statistics_of(const dp_batch_norm_args &args, int64_t channel) {
    if (args.moments == nullptr) {
        return dp_statistics_of(args.running_mean[channel], args.running_variance[channel],
                                args.epsilon);
    }
    const dp_moments whole = combine<Walk>(args.total, [&](auto add) {
        for (int slot = Walk::lane(); slot < args.slots; slot += Walk::lanes) {
            add(args.moments[channel * args.slots + slot]);
        }
    });
    return dp_statistics_of(whole.mean, whole.squares / whole.count, args.epsilon);
}

template <typename Walk> WALK_KERNEL normalize(const __grid_constant__ dp_batch_norm_args args) {
    dp_await_inputs();
    const int64_t channel = Walk::channel(args);
    const dp_statistics statistics = statistics_of<Walk>(args, channel);
    const dp_channel_map map = dp_channel_map_of(&args, channel, statistics);
    if (blockIdx.y == 0 && Walk::leads(args)) {
        args.saved[channel] = statistics;
    }
    Walk::template visit<4>(args, reader_of<Walk>(args.x), [&](int64_t index, auto values) {
#pragma unroll
        for (auto &value : values.at) {
            value = dp_normalize(map, args.relu, value);
        }
        static_cast<typename Walk::pack *>(args.y)[index] = values;
    });
}

template <typename Walk> struct backward_inputs {
    typename Walk::pack x;
    typename Walk::pack dy;
};

template <typename Walk> __device__ auto backward_reader(const dp_batch_norm_args &args) {
    return [x = reader_of<Walk>(args.x), dy = reader_of<Walk>(args.dy)](int64_t i) {
        return backward_inputs<Walk>{x(i), dy(i)};
    };
}

template <typename Walk> WALK_KERNEL sum_parts(const __grid_constant__ dp_batch_norm_args args) {
    dp_await_inputs();
    const int64_t channel = Walk::channel(args);
    const dp_channel_map map = dp_channel_map_of(&args, channel, args.saved[channel]);
    dp_gradient_sums sums = {0, 0};
    Walk::template visit<3>(args, backward_reader<Walk>(args), [&](int64_t, const auto &given) {
#pragma unroll
        for (int i = 0; i < Walk::width; i++) {
            const float x = given.x.at[i];
            const float dy = dp_before_relu(map, args.relu, x, given.dy.at[i]);
            sums.plain += dy;
            sums.centered = fmaf(dy, x - map.mean, sums.centered);
        }
    });
    sums = {Walk::sum(sums.plain), Walk::sum(sums.centered)};
    if (Walk::leads(args)) {
        args.sums[channel * args.slots + args.first_slot + blockIdx.y] = sums;
    }
}

template <typename Walk>
__device__ dp_gradient_sums sum_slots(const dp_batch_norm_args &args, int first, int count) {
    const dp_gradient_sums *slots = args.sums + Walk::channel(args) * args.slots + first;
    dp_gradient_sums sums = {0, 0};
    for (int slot = Walk::lane(); slot < count; slot += Walk::lanes) {
        sums.plain += slots[slot].plain;
        sums.centered += slots[slot].centered;
    }
    return {Walk::sum(sums.plain), Walk::sum(sums.centered)};
}

template <typename Walk>
__device__ void write_input_gradient(const dp_batch_norm_args &args, int64_t channel) {
    const dp_statistics statistics = args.saved[channel];
    dp_channel_map map = dp_channel_map_of(&args, channel, statistics);
    if (args.moments != nullptr) {
        dp_follow_statistics(&map, statistics, sum_slots<Walk>(args, 0, args.slots), args.total);
    }
    Walk::template visit<3>(args, backward_reader<Walk>(args), [&](int64_t index, auto given) {
#pragma unroll
        for (int i = 0; i < Walk::width; i++) {
            given.dy.at[i] = dp_normalize_gradient(map, args.relu, given.x.at[i], given.dy.at[i]);
        }
        static_cast<typename Walk::pack *>(args.dx)[index] = given.dy;
    });
}

template <typename Walk> WALK_KERNEL backward(const __grid_constant__ dp_batch_norm_args args) {
    dp_await_inputs();
    const int64_t channel = Walk::channel(args);
    if (blockIdx.y == 0 && args.sums != nullptr) {
        const dp_gradient_sums own = sum_slots<Walk>(args, args.first_slot, args.parts);
        if (Walk::leads(args)) {
            dp_store_affine_gradients(&args, channel, own);
        }
    }
    if (args.dx != nullptr) {
        write_input_gradient<Walk>(args, channel);
    }
}

// One thread combines a channel's slots in order. Its warp fetches them first, all at once.
__global__ void track(const __grid_constant__ dp_running_statistics_args args) {
    constexpr int room = 256;
    __shared__ dp_moments fetched[room];
    dp_await_inputs();
    const dp_moments *slots = args.moments + int64_t{blockIdx.x} * args.slots;
    const bool fits = args.slots <= room;
    for (int slot = static_cast<int>(threadIdx.x); fits && slot < args.slots; slot += dp_warp) {
        fetched[slot] = slots[slot];
    }
    __syncthreads();
    if (threadIdx.x == 0 && args.progress->open) {
        dp_track_channel(&args, blockIdx.x, fits ? fetched : slots);
    }
}

} // namespace

dp_status dp_cuda_batch_norm_moments(const dp_queue *queue, const dp_batch_norm_args *args) {
    return dp_walk_channels(*args, [&](auto walk, const dp_grid &grid) {
        return dp_launch(queue, measure<decltype(walk)>, grid, *args);
    });
}

dp_status dp_cuda_batch_norm_forward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return dp_walk_channels(*args, [&](auto walk, const dp_grid &grid) {
        return dp_launch(queue, normalize<decltype(walk)>, grid, *args);
    });
}

dp_status dp_cuda_batch_norm_sums(const dp_queue *queue, const dp_batch_norm_args *args) {
    return dp_walk_channels(*args, [&](auto walk, const dp_grid &grid) {
        return dp_launch(queue, sum_parts<decltype(walk)>, grid, *args);
    });
}

dp_status dp_cuda_batch_norm_backward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return dp_walk_channels(*args, [&](auto walk, const dp_grid &grid) {
        return dp_launch(queue, backward<decltype(walk)>, grid, *args);
    });
}

dp_status dp_cuda_track_statistics(const dp_queue *queue, const dp_running_statistics_args *args) {
    return dp_launch(queue, track, {dim3(static_cast<unsigned>(args->channels)), dim3(dp_warp)},
                     *args);
}
