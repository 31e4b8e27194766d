// BatchNorm's backward pass, with that of the ReLU and the residual add after it.
#include "kernels/cuda/batch_norm.cuh"

using namespace dp_norm;

namespace {

template <typename Pack> struct operands {
    Pack x;
    Pack dy;
    unsigned mask;
};

// A kernel's first read keeps its operands in the caches for the second.
template <typename Pack, bool Last>
__device__ __forceinline__ operands<Pack> load_operands(const dp_batch_norm_args &args,
                                                        int64_t index) {
    return {Last ? Pack::load_last(args.x, index) : Pack::load(args.x, index),
            Last ? Pack::load_last(args.dy, index) : Pack::load(args.dy, index),
            args.mask != nullptr ? args.mask[index] : ~0U};
}

template <typename Pack>
__device__ __forceinline__ void undo_relu(const dp_batch_norm_args &args,
                                          const dp_channel_map (&maps)[Pack::width],
                                          const operands<Pack> &given, float (&dy)[Pack::width]) {
    if (args.relu && args.mask == nullptr) {
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            dy[i] = dp_passes_relu(dp_normalize(maps[i], given.x[i])) ? given.dy[i] : 0;
        }
    } else {
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            dy[i] = (given.mask & 1U << i) != 0 ? given.dy[i] : 0;
        }
    }
}

template <typename Pack>
DP_WALK_KERNEL sum_parts(const __grid_constant__ dp_batch_norm_args args,
                         const dp_column_walk walk) {
    dp_channel_map maps[Pack::width];
    dp_gradient_sums sums[Pack::width] = {};
    dp_await_inputs();
    dp_look_up_channels(walk, args.maps, args.channels, args.inner, maps);
    walk.visit<double_depth>(
        true, [&](int64_t index) { return load_operands<Pack, false>(args, index); },
        [&](int64_t, const operands<Pack> &given) {
            float dy[Pack::width];
            undo_relu(args, maps, given, dy);
#pragma unroll
            for (int i = 0; i < Pack::width; i++) {
                sums[i].plain += dy[i];
                sums[i].centered = fmaf(dy[i], given.x[i] - maps[i].mean, sums[i].centered);
            }
        });
    auto *parts =
        static_cast<dp_gradient_sums *>(args.scratch) + walk.part() * walk.columns * Pack::width;
    walk.gather(sums, [&](int64_t element, auto value_in) {
        dp_gradient_sums sum = {0, 0};
#pragma unroll 4
        for (int lane = 0; lane < walk.lanes; lane++) {
            sum.plain += value_in(lane).plain;
            sum.centered += value_in(lane).centered;
        }
        parts[element] = sum;
    });
}

// Adds up the parts, and either leaves the result in `slot` for the other replicas, or uses it.
__global__ void combine_sums(const __grid_constant__ dp_batch_norm_args args,
                             const parts<dp_gradient_sums> all, dp_gradient_sums *slot) {
    const combiner own(args.channels);
    dp_await_inputs();
    dp_gradient_sums whole = {0, 0};
    own.visit(all, [&](const dp_gradient_sums &part) {
        whole.plain += part.plain;
        whole.centered += part.centered;
    });
    whole = {own.sum(whole.plain), own.sum(whole.centered)};
    if (own.leads && slot != nullptr) {
        slot[own.channel] = whole;
    } else if (own.leads) {
        dp_use_sums(&args, own.channel, whole);
    }
}

template <typename Pack>
DP_WALK_KERNEL differentiate(const __grid_constant__ dp_batch_norm_args args,
                             const dp_column_walk walk) {
    dp_channel_map maps[Pack::width];
    dp_channel_slope slopes[Pack::width] = {};
    dp_await_inputs();
    dp_look_up_channels(walk, args.maps, args.channels, args.inner, maps);
    if (args.dx != nullptr) {
        dp_look_up_channels(walk, args.slopes, args.channels, args.inner, slopes);
    }
    walk.visit<double_depth>(
        false, [&](int64_t index) { return load_operands<Pack, true>(args, index); },
        [&](int64_t index, const operands<Pack> &given) {
            float values[Pack::width];
            undo_relu(args, maps, given, values);
            if (args.dresidual != nullptr) {
                Pack::of(values).store(args.dresidual, index);
            }
            if (args.dx != nullptr) {
#pragma unroll
                for (int i = 0; i < Pack::width; i++) {
                    values[i] = dp_normalize_gradient(maps[i], slopes[i], given.x[i], values[i]);
                }
                Pack::of(values).store(args.dx, index);
            }
        });
}

dp_status sum_own_rows(const dp_queue *queue, const dp_batch_norm_args &args,
                       dp_gradient_sums *slot) {
    if (args.parts != nullptr) {
        const parts<dp_gradient_sums> given = {static_cast<const dp_gradient_sums *>(args.parts),
                                               args.part_count, 1};
        return dp_launch(queue, combine_sums, combining_grid(args), args, given, slot);
    }
    const dp_column_walk walk = walk_of(queue, args, double_depth);
    DP_TRY(with_pack(args, [&](auto pack) {
        return dp_launch(queue, sum_parts<decltype(pack)>, walk.grid(), args, walk);
    }));
    return dp_launch(queue, combine_sums, combining_grid(args), args,
                     parts_of<dp_gradient_sums>(args, walk), slot);
}

} // namespace

dp_status dp_cuda_batch_norm_sums(const dp_queue *queue, const dp_batch_norm_args *args) {
    return sum_own_rows(queue, *args, args->sums);
}

dp_status dp_cuda_batch_norm_backward(const dp_queue *queue, const dp_batch_norm_args *args) {
    if (args->sums == nullptr && dp_batch_norm_needs_sums(args)) {
        DP_TRY(sum_own_rows(queue, *args, nullptr));
    } else {
        const parts<dp_gradient_sums> whole = {args->sums, args->sums != nullptr ? 1 : 0, 1};
        DP_TRY(dp_launch(queue, combine_sums, combining_grid(*args), *args, whole,
                         static_cast<dp_gradient_sums *>(nullptr)));
    }
    if (args->dx == nullptr && args->dresidual == nullptr) {
        return DP_OK;
    }
    const dp_column_walk walk = walk_of(queue, *args, double_depth);
    return with_pack(*args, [&](auto pack) {
        return dp_launch(queue, differentiate<decltype(pack)>, walk.grid(), *args, walk);
    });
}
