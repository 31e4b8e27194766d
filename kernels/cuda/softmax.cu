#include "runtime/backend/kernels/softmax.h"

#include "kernels/cuda/softmax.cuh"

namespace {

template <typename T, bool Logarithm>
__global__ void __launch_bounds__(dp_row_threads) forward(const dp_softmax_args args) {
    const dp_row_share share(args.rows, args.columns);
    dp_row_team team;
    dp_await_inputs();
    const dp_turn<T> head = share.load<T>(args.x, dp_row_share::head());
    const dp_softmax_scale scale = dp_measure_row<T>(team, share, args.x, head);
    const float normaliser = Logarithm ? logf(scale.sum) : 1 / scale.sum;
    const auto finish = [&](int64_t turn, const dp_turn<T> &x) {
        share.each_octet(turn, [&](int i, int64_t place) {
            dp_octet octet = dp_widen(x.of[i]);
            DP_EACH_LANE (lane) {
                const float shifted = octet.at[lane] - scale.largest;
                octet.at[lane] = Logarithm ? shifted - normaliser : expf(shifted) * normaliser;
            }
            share.store<float>(args.y, place, octet);
        });
    };
    finish(dp_row_share::head(), head);
    share.each_later([&](int64_t turn) { finish(turn, share.load<T>(args.x, turn)); });
}

struct operands {
    dp_turn<float> y;
    dp_turn<float> dy;
};

template <typename T, bool Logarithm>
__global__ void __launch_bounds__(dp_row_threads) backward(const dp_softmax_args args) {
    const dp_row_share share(args.rows, args.columns);
    dp_row_team team;
    dp_await_inputs();
    const auto load = [&](int64_t turn) {
        return operands{share.load<float>(args.y, turn), share.load<float>(args.dy, turn)};
    };
    float mean = 0;
    const auto add = [&](int64_t turn, const operands &loaded) {
        share.each_octet(turn, [&](int i, int64_t place) {
            const dp_octet y = share.widen(loaded.y.of[i], place, 0);
            const dp_octet dy = share.widen(loaded.dy.of[i], place, 0);
            DP_EACH_LANE (lane) {
                mean = fmaf(dy.at[lane], Logarithm ? 1 : y.at[lane], mean);
            }
        });
    };
    // The head comes last and goes first, so that only one turn is in registers at a time.
    share.each_later([&](int64_t turn) { add(turn, load(turn)); });
    const operands head = load(dp_row_share::head());
    add(dp_row_share::head(), head);
    mean = team.sum(mean).x;
    const auto finish = [&](int64_t turn, const operands &loaded) {
        share.each_octet(turn, [&](int i, int64_t place) {
            dp_octet dx = dp_widen(loaded.y.of[i]);
            const dp_octet dy = dp_widen(loaded.dy.of[i]);
            DP_EACH_LANE (lane) {
                const float y = dx.at[lane];
                dx.at[lane] = Logarithm ? dy.at[lane] - expf(y) * mean : y * (dy.at[lane] - mean);
            }
            share.store<T>(args.dx, place, dx);
        });
    };
    finish(dp_row_share::head(), head);
    share.each_later([&](int64_t turn) { finish(turn, load(turn)); });
}

} // namespace

dp_status dp_cuda_softmax_forward(const dp_queue *queue, const dp_softmax_args *args) {
    const auto single = args->logarithm ? forward<float, true> : forward<float, false>;
    const auto half =
        args->logarithm ? forward<__nv_bfloat16, true> : forward<__nv_bfloat16, false>;
    return dp_launch(queue, args->type == DP_F32 ? single : half,
                     dp_softmax_grid(args->rows, args->columns), *args);
}

dp_status dp_cuda_softmax_backward(const dp_queue *queue, const dp_softmax_args *args) {
    const auto single = args->logarithm ? backward<float, true> : backward<float, false>;
    const auto half =
        args->logarithm ? backward<__nv_bfloat16, true> : backward<__nv_bfloat16, false>;
    return dp_launch(queue, args->type == DP_F32 ? single : half,
                     dp_softmax_grid(args->rows, args->columns), *args);
}
