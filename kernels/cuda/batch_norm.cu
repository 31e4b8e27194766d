// BatchNorm's forward pass, and its running statistics.
#include "kernels/cuda/batch_norm.cuh"
#include "kernels/cuda/moments.cuh"

using namespace dp_norm;

namespace {

template <typename Pack>
DP_WALK_KERNEL measure(const __grid_constant__ dp_batch_norm_args args, const dp_column_walk walk) {
    __shared__ float counts[dp_block_threads];
    dp_await_inputs();
    dp_shifted_sums sums[Pack::width] = {};
    int count = 0;
    walk.visit<single_depth>(
        true, [&](int64_t index) { return Pack::load(args.x, index); },
        [&](int64_t, const Pack &x) {
            if (count++ == 0) {
#pragma unroll
                for (int i = 0; i < Pack::width; i++) {
                    sums[i].pivot = x[i];
                }
            }
#pragma unroll
            for (int i = 0; i < Pack::width; i++) {
                sums[i].add(x[i]);
            }
        });
    if (walk.column() == walk.first_column()) {
        counts[walk.lane()] = static_cast<float>(count);
    }
    auto *parts =
        static_cast<dp_moments *>(args.scratch) + walk.part() * walk.columns * Pack::width;
    walk.gather(sums, [&](int64_t element, auto value_in) {
        parts[element] = dp_merge_sums(
            walk.lanes, [&](int lane) { return counts[lane]; }, value_in);
    });
}

// A lone replica has the whole batch's moments here, and finds its maps at once.
__global__ void combine_moments(const __grid_constant__ dp_batch_norm_args args,
                                const parts<dp_moments> all) {
    const combiner own(args.channels);
    dp_await_inputs();
    const double pivot = all.entries[own.channel * all.inner].mean;
    double sum = 0;
    double squares = 0;
    own.visit(all, [&](const dp_moments &part) {
        const double distance = dp_exact_mean(&part) - pivot;
        sum += part.count * distance;
        squares += part.squares + part.count * distance * distance;
    });
    sum = own.sum(sum);
    squares = own.sum(squares);
    if (own.leads) {
        const auto count = static_cast<double>(args.rows * args.inner);
        const double shift = sum / count;
        const double spread = squares - sum * shift;
        const dp_moments moments = dp_make_moments(static_cast<float>(count), pivot + shift,
                                                   spread < 0 ? 0 : static_cast<float>(spread));
        args.moments[args.replica * args.channels + own.channel] = moments;
        if (args.replicas == 1) {
            dp_store_map(&args, own.channel, moments.mean, moments.squares / moments.count);
        }
    }
}

__global__ void find_terms(const __grid_constant__ dp_moments_terms_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (channel, args.channels) {
        args.terms[channel] = dp_moments_term(&args, channel);
    }
}

__global__ void find_maps(const __grid_constant__ dp_batch_norm_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (channel, args.channels) {
        dp_find_map(&args, channel);
    }
}

template <typename Pack> struct terms {
    Pack x;
    Pack residual;
};

// Returns the pack's byte of the mask, which has a bit for each element.
template <int Width> __device__ __forceinline__ unsigned apply_relu(float (&y)[Width]) {
    unsigned mask = 0;
#pragma unroll
    for (int i = 0; i < Width; i++) {
        mask |= dp_passes_relu(y[i]) ? 1U << i : 0;
        y[i] = dp_passes_relu(y[i]) ? y[i] : 0;
    }
    return mask;
}

template <typename Pack, bool Residual>
DP_WALK_KERNEL normalize(const __grid_constant__ dp_batch_norm_args args,
                         const dp_column_walk walk) {
    constexpr int width = Pack::width;
    dp_channel_map maps[width];
    dp_channel_map residual_maps[width] = {};
    dp_await_inputs();
    dp_look_up_channels(walk, args.maps, args.channels, args.inner, maps);
    if (Residual && args.residual_maps != nullptr) {
        dp_look_up_channels(walk, args.residual_maps, args.channels, args.inner, residual_maps);
    } else {
#pragma unroll
        for (dp_channel_map &map : residual_maps) {
            map.scale = 1;
        }
    }
    const auto load = [&](int64_t index) {
        return terms<Pack>{Pack::load_last(args.x, index),
                           Residual ? Pack::load_last(args.residual, index) : Pack{}};
    };
    walk.visit<Residual ? double_depth : single_depth>(
        false, load, [&](int64_t index, const terms<Pack> &given) {
            float y[width];
#pragma unroll
            for (int i = 0; i < width; i++) {
                y[i] = dp_normalize(maps[i], given.x[i]);
                if constexpr (Residual) {
                    y[i] += dp_normalize(residual_maps[i], given.residual[i]);
                }
            }
            const unsigned mask = args.relu ? apply_relu(y) : 0;
            Pack::of(y).store(args.y, index);
            if (args.mask != nullptr) {
                args.mask[index] = static_cast<uint8_t>(mask);
            }
        });
}

__global__ void track(const __grid_constant__ dp_running_statistics_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (channel, args.progress->open ? args.channels : 0) {
        dp_track_channel(&args, channel);
    }
}

// Fewer registers let a third block in, and every multiprocessor should have as many.
dp_column_walk measuring_walk(const dp_queue *queue, const dp_batch_norm_args &args) {
    return matrix_of(args).walk(single_depth, int64_t{queue->processors} * (resident_blocks + 1));
}

} // namespace

size_t dp_cuda_batch_norm_scratch(const dp_queue *queue, const dp_batch_norm_args *args) {
    const size_t moments = measuring_walk(queue, *args).parts * sizeof(dp_moments);
    const size_t sums = walk_of(queue, *args, double_depth).parts * sizeof(dp_gradient_sums);
    return static_cast<size_t>(matrix_of(*args).elements) * std::max(moments, sums);
}

size_t dp_cuda_batch_norm_mask_bytes(const dp_queue * /*queue*/, const dp_batch_norm_args *args) {
    const dp_channel_matrix matrix = matrix_of(*args);
    return static_cast<size_t>(matrix.rows * matrix.elements / matrix.width);
}

dp_status dp_cuda_batch_norm_moments(const dp_queue *queue, const dp_batch_norm_args *args) {
    if (args->parts != nullptr) {
        return dp_launch(
            queue, combine_moments, combining_grid(*args), *args,
            parts<dp_moments>{static_cast<const dp_moments *>(args->parts), args->part_count, 1});
    }
    const dp_column_walk walk = measuring_walk(queue, *args);
    DP_TRY(with_pack(*args, [&](auto pack) {
        return dp_launch(queue, measure<decltype(pack)>, walk.grid(), *args, walk);
    }));
    return dp_launch(queue, combine_moments, combining_grid(*args), *args,
                     parts_of<dp_moments>(*args, walk));
}

dp_status dp_cuda_moments_terms(const dp_queue *queue, const dp_moments_terms_args *args) {
    return dp_launch(queue, find_terms, dp_loop_grid(queue, args->channels), *args);
}

dp_status dp_cuda_batch_norm_forward(const dp_queue *queue, const dp_batch_norm_args *args) {
    if (!args->uses_batch || args->replicas > 1 || args->summed) {
        DP_TRY(dp_launch(queue, find_maps, dp_loop_grid(queue, args->channels), *args));
    }
    if (args->y == nullptr) {
        return DP_OK;
    }
    const bool residual = args->residual != nullptr;
    const dp_column_walk walk = walk_of(queue, *args, residual ? double_depth : single_depth);
    return with_pack(*args, [&](auto pack) {
        using Pack = decltype(pack);
        return dp_launch(queue, residual ? normalize<Pack, true> : normalize<Pack, false>,
                         walk.grid(), *args, walk);
    });
}

dp_status dp_cuda_track_statistics(const dp_queue *queue, const dp_running_statistics_args *args) {
    return dp_launch(queue, track, dp_loop_grid(queue, args->channels), *args);
}
