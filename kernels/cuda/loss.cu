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

template <typename T>
__global__ void __launch_bounds__(dp_row_threads, sizeof(T) == 2 ? 2 : 1)
    cross_entropy(const __grid_constant__ dp_cross_entropy_args args) {
    const dp_row_share share(args.rows, args.classes);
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
}

__global__ void pointwise(const __grid_constant__ dp_pointwise_loss_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        dp_pointwise_loss_at(&args, i);
    }
}

} // namespace

dp_status dp_cuda_cross_entropy(const dp_queue *queue, const dp_cross_entropy_args *args) {
    if (args->classes <= dp_warp) {
        return dp_launch(queue, cross_entropy_of_few, dp_row_grid(args->rows, dp_warp), *args);
    }
    return dp_launch(queue,
                     args->type == DP_F32 ? cross_entropy<float> : cross_entropy<__nv_bfloat16>,
                     dp_softmax_grid(args->rows, args->classes), *args);
}

dp_status dp_cuda_pointwise_loss(const dp_queue *queue, const dp_pointwise_loss_args *args) {
    return dp_launch(queue, pointwise, dp_loop_grid(queue, args->count), *args);
}
