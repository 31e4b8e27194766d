#include "runtime/backend/kernels/loss.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

template <int Team>
__global__ void cross_entropy(const __grid_constant__ dp_cross_entropy_args args) {
    dp_await_inputs();
    const int64_t row = dp_team_row<Team>();
    if (row >= args.rows) {
        return;
    }
    const int64_t label = args.labels[row];
    const int64_t start = row * args.classes;
    const int64_t first = start + threadIdx.x % Team;
    const int64_t end = start + args.classes;
    // A thread keeps its first logit, so a row with few classes is read once and enters no loop.
    const float head = first < end ? dp_load(args.logits, args.type, first) : -INFINITY;
    float largest = head;
#pragma unroll 4
    for (int64_t i = first + Team; i < end; i += Team) {
        largest = fmaxf(largest, dp_load(args.logits, args.type, i));
    }
    largest = dp_team_max<Team>(largest);
    const float head_share = first < end ? expf(head - largest) : 0;
    float sum = head_share;
#pragma unroll 4
    for (int64_t i = first + Team; i < end; i += Team) {
        sum += expf(dp_load(args.logits, args.type, i) - largest);
    }
    sum = dp_team_sum<Team>(sum);

    const bool counts = dp_label_counts(&args, label);
    const float weight =
        counts && args.class_weights != nullptr ? args.class_weights[label] : counts;
    if (first == start) {
        const float logit = counts ? dp_load(args.logits, args.type, start + label) : 0;
        args.losses[row] = counts ? weight * (logf(sum) + (largest - logit)) : 0;
        args.weights[row] = weight;
    }
    if (args.gradient == nullptr || first >= end) {
        return;
    }
    const float normaliser = 1 / sum;
    const auto store_gradient = [&](int64_t i, float share) {
        const float gradient = weight * (share * normaliser - (i - start == label ? 1.0F : 0.0F));
        dp_store(args.gradient, args.type, i, counts ? gradient : 0);
    };
    store_gradient(first, head_share);
    for (int64_t i = first + Team; i < end; i += Team) {
        store_gradient(i, expf(dp_load(args.logits, args.type, i) - largest));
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
    return dp_launch_rows(queue, cross_entropy<dp_warp>, cross_entropy<dp_block_threads>,
                          args->rows, args->classes, *args);
}

dp_status dp_cuda_pointwise_loss(const dp_queue *queue, const dp_pointwise_loss_args *args) {
    return dp_launch(queue, pointwise, dp_loop_grid(queue, args->count), *args);
}
