#include "runtime/backend/kernels/loss.h"

#include "kernels/cuda/softmax.cuh"

namespace {

__device__ __forceinline__ float weight_of(const dp_cross_entropy_args &args, int64_t label,
                                           bool counts) {
    return counts && args.class_weights != nullptr ? args.class_weights[label]
                                                   : static_cast<float>(counts);
}

__device__ __forceinline__ void store_loss(const dp_cross_entropy_args &args, int64_t row,
                                           bool counts, float weight, dp_softmax_scale scale,
                                           float logit) {
    args.losses[row] = counts ? weight * (logf(scale.sum) + (scale.largest - logit)) : 0;
    args.weights[row] = weight;
}

// With so few classes only latency counts, so a row gets a warp, and each lane one logit.
__global__ void cross_entropy_of_few(const __grid_constant__ dp_cross_entropy_args args) {
    const int64_t row = dp_row_team::first_row();
    const int64_t i = row * args.classes + threadIdx.x;
    dp_await_inputs();
    if (row >= args.rows) {
        return;
    }
    const int64_t label = args.labels[row];
    const float logit = threadIdx.x < args.classes ? dp_load(args.logits, args.type, i) : -INFINITY;
    const float largest =
        dp_team_reduce<dp_warp>(logit, [](float a, float b) { return fmaxf(a, b); });
    const float share = threadIdx.x < args.classes ? __expf(logit - largest) : 0;
    const float sum = dp_team_sum<dp_warp>(share);
    const bool counts = dp_label_counts(&args, label);
    const float weight = weight_of(args, label, counts);
    const bool is_target = threadIdx.x == (counts ? label : 0);
    if (is_target) {
        store_loss(args, row, counts, weight, {largest, sum}, logit);
    }
    if (args.gradient != nullptr && threadIdx.x < args.classes) {
        dp_store(args.gradient, args.type, i,
                 counts ? weight * (share / sum - (is_target ? 1.0F : 0.0F)) : 0);
    }
}

// Turns a row of logits into its gradient. With an even count, neighbouring threads start at
// different classes, to keep to different banks of shared memory.
__device__ __forceinline__ void score_staged(const dp_cross_entropy_args &args, int64_t row,
                                             int64_t label, float *logits) {
    const auto classes = static_cast<int>(args.classes);
    const int start = classes % 2 == 0 ? static_cast<int>(threadIdx.x) % classes : 0;
    const auto each_logit = [&](auto use) {
        for (int i = start; i < start + classes; i++) {
            use(logits[i < classes ? i : i - classes]);
        }
    };
    const bool counts = dp_label_counts(&args, label);
    const float weight = weight_of(args, label, counts);
    float *target = logits + (counts ? label : 0);
    const float target_logit = *target;
    dp_softmax_scale scale = {-INFINITY, 0};
    each_logit([&](float logit) { scale.largest = fmaxf(scale.largest, logit); });
    each_logit([&](float &logit) {
        logit = __expf(logit - scale.largest);
        scale.sum += logit;
    });
    store_loss(args, row, counts, weight, scale, target_logit);
    const float normaliser = weight / scale.sum;
    each_logit([&](float &share) { share = counts ? share * normaliser : 0; });
    *target -= weight;
}

// With few classes and very many rows, as pixels are, bandwidth counts. A row gets a thread, and a
// block moves its rows through shared memory in whole octets.
template <typename T>
__global__ void __launch_bounds__(dp_block_threads)
    cross_entropy_of_many_rows(const __grid_constant__ dp_cross_entropy_args args) {
    extern __shared__ dp_packed<float> staged_octets[];
    const int64_t first_row = int64_t{blockIdx.x} * dp_block_threads;
    const int64_t row = first_row + threadIdx.x;
    const int64_t first = first_row * args.classes;
    const auto count =
        static_cast<int>(min(args.rows - first_row, int64_t{dp_block_threads}) * args.classes);
    const auto each_octet = [&](auto use) {
        for (int i = static_cast<int>(threadIdx.x) * dp_octet_width; i < count;
             i += dp_block_threads * dp_octet_width) {
            use(staged_octets[i / dp_octet_width], first + i, min(count - i, dp_octet_width));
        }
    };
    dp_await_inputs();
    const int64_t label = row < args.rows ? args.labels[row] : 0;
    each_octet([&](dp_packed<float> &staged, int64_t place, int lanes) {
        staged = dp_pack<float>(dp_load_octet<T>(args.logits, place, lanes));
    });
    __syncthreads();
    if (row < args.rows) {
        score_staged(args, row, label,
                     reinterpret_cast<float *>(staged_octets) + threadIdx.x * args.classes);
    }
    __syncthreads();
    if (args.gradient != nullptr) {
        each_octet([&](const dp_packed<float> &staged, int64_t place, int lanes) {
            dp_store_octet<T>(args.gradient, place, dp_widen(staged), lanes);
        });
    }
}

template <typename T>
__global__ void __launch_bounds__(dp_row_threads, sizeof(T) == 2 ? 2 : 1)
    cross_entropy(const __grid_constant__ dp_cross_entropy_args args) {
    const dp_row_share share(args.rows, args.classes, args.padding);
    dp_row_team team;
    dp_await_inputs();
    const int64_t label = share.row < args.rows ? args.labels[share.row] : args.ignored_label;
    const dp_turn<T> head = share.load<T>(args.logits, dp_row_share::head());
    const dp_softmax_scale scale = dp_measure_row<T>(team, share, args.logits, head);
    if (share.row >= args.rows) {
        return;
    }
    const bool counts = dp_label_counts(&args, label);
    const float weight = weight_of(args, label, counts);
    const int64_t target = share.begin + (counts ? label : 0);
    const float normaliser = weight / scale.sum;
    // The thread that has the label's logit writes the loss.
    const auto finish_octet = [&](int64_t place, const dp_octet &logits) {
        dp_octet gradient;
        DP_EACH_LANE (lane) {
            gradient.at[lane] = __expf(logits.at[lane] - scale.largest) * normaliser;
        }
        if (place == (target & -dp_octet_width)) {
            float logit = 0;
            DP_EACH_LANE (lane) {
                logit = lane == target - place ? logits.at[lane] : logit;
                gradient.at[lane] -= lane == target - place ? weight : 0;
            }
            store_loss(args, share.row, counts, weight, scale, logit);
        }
        if (args.gradient != nullptr) {
            share.store<T>(args.gradient, place, counts ? gradient : dp_octet{});
        }
    };
    const auto finish = [&](int64_t turn, const dp_turn<T> &logits) {
        share.each_octet(
            turn, [&](int i, int64_t place) { finish_octet(place, dp_widen(logits.of[i])); });
    };
    finish(dp_row_share::head(), head);
    share.each_later([&](int64_t turn) { finish(turn, share.load<T>(args.logits, turn)); });
    for (int64_t i = threadIdx.x; i < args.padding && args.gradient != nullptr; i += blockDim.x) {
        dp_store(args.gradient, args.type, share.origin + share.end + i, 0);
    }
}

// A block takes one run of one of the two sets.
__global__ void __launch_bounds__(dp_block_threads)
    sum_losses(const __grid_constant__ dp_sum_losses_args args) {
    const int64_t end = dp_first_loss(&args, int64_t{blockIdx.x} + 1);
    dp_await_inputs();
    double sum = 0;
#pragma unroll 4
    for (int64_t i = dp_first_loss(&args, blockIdx.x) + threadIdx.x; i < end;
         i += dp_block_threads) {
        sum += args.terms[blockIdx.y][i];
    }
    sum = dp_team_sum<dp_block_threads>(sum);
    if (threadIdx.x == 0) {
        args.sums[blockIdx.y][blockIdx.x] = static_cast<float>(sum);
    }
}

__global__ void pointwise(const __grid_constant__ dp_pointwise_loss_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        dp_pointwise_loss_at(&args, i);
    }
}

} // namespace

dp_status dp_cuda_cross_entropy(const dp_queue *queue, const dp_cross_entropy_args *args) {
    constexpr int64_t many_rows = 16384;
    if (args->classes <= dp_warp && args->rows >= many_rows) {
        const dp_grid grid = {
            dim3(static_cast<unsigned>(dp_blocks_for(args->rows, dp_block_threads))),
            dim3(dp_block_threads),
            static_cast<size_t>(args->classes) * dp_block_threads * sizeof(float)};
        return dp_launch(queue,
                         args->type == DP_F32 ? cross_entropy_of_many_rows<float>
                                              : cross_entropy_of_many_rows<__nv_bfloat16>,
                         grid, *args);
    }
    if (args->classes <= dp_warp) {
        return dp_launch(queue, cross_entropy_of_few, dp_row_grid(args->rows, dp_warp), *args);
    }
    return dp_launch(queue,
                     args->type == DP_F32 ? cross_entropy<float> : cross_entropy<__nv_bfloat16>,
                     dp_softmax_grid(args->rows, args->classes), *args);
}

dp_status dp_cuda_sum_losses(const dp_queue *queue, const dp_sum_losses_args *args) {
    const dim3 blocks(static_cast<unsigned>(args->rows * args->parts), 2);
    return dp_launch(queue, sum_losses, {blocks, dim3(dp_block_threads)}, *args);
}

dp_status dp_cuda_pointwise_loss(const dp_queue *queue, const dp_pointwise_loss_args *args) {
    return dp_launch(queue, pointwise, dp_loop_grid(queue, args->count), *args);
}
