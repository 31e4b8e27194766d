#include "runtime/backend/kernels/softmax.h"

#include "kernels/cuda/softmax.cuh"

namespace {

template <typename T>
__global__ void __launch_bounds__(dp_row_threads) forward(const dp_softmax_args args) {
    const dp_row_share share(args.rows, args.columns);
    dp_row_team team;
    dp_await_inputs();
    const dp_octet head = share.load<T>(args.x, share.head, -INFINITY);
    const dp_softmax_scale scale = dp_measure_row<T>(team, share, args.x, head);
    const float normaliser = 1 / scale.sum;
    const auto finish = [&](int64_t first, dp_octet octet) {
        DP_EACH_LANE (lane) {
            octet.at[lane] = expf(octet.at[lane] - scale.largest) * normaliser;
        }
        share.store<float>(args.y, first, octet);
    };
    finish(share.head, head);
    share.each_later([&](int64_t first) { finish(first, share.load<T>(args.x, first, 0)); });
}

struct pair {
    dp_octet y;
    dp_octet dy;
};

template <typename T>
__global__ void __launch_bounds__(dp_row_threads) backward(const dp_softmax_args args) {
    const dp_row_share share(args.rows, args.columns);
    dp_row_team team;
    dp_await_inputs();
    const auto load = [&](int64_t first) {
        return pair{share.load<float>(args.y, first, 0), share.load<float>(args.dy, first, 0)};
    };
    float mean = 0;
    const auto add = [&](const pair &values) {
        DP_EACH_LANE (lane) {
            mean = fmaf(values.dy.at[lane], values.y.at[lane], mean);
        }
    };
    const pair head = load(share.head);
    add(head);
    share.each_later([&](int64_t first) { add(load(first)); });
    mean = team.sum(mean).x;
    const auto finish = [&](int64_t first, pair values) {
        DP_EACH_LANE (lane) {
            values.y.at[lane] *= values.dy.at[lane] - mean;
        }
        share.store<T>(args.dx, first, values.y);
    };
    finish(share.head, head);
    share.each_later([&](int64_t first) { finish(first, load(first)); });
}

} // namespace

dp_status dp_cuda_softmax_forward(const dp_queue *queue, const dp_softmax_args *args) {
    return dp_launch(queue, args->type == DP_F32 ? forward<float> : forward<__nv_bfloat16>,
                     dp_softmax_grid(args->rows, args->columns), *args);
}

dp_status dp_cuda_softmax_backward(const dp_queue *queue, const dp_softmax_args *args) {
    return dp_launch(queue, args->type == DP_F32 ? backward<float> : backward<__nv_bfloat16>,
                     dp_softmax_grid(args->rows, args->columns), *args);
}
