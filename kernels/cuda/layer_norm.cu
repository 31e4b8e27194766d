#include "runtime/backend/kernels/layer_norm.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

// The mean of term(column) over the team's row.
template <int Team, typename Term> __device__ float row_mean(int64_t columns, Term term) {
    float sum = 0;
#pragma unroll 4
    for (int64_t column = threadIdx.x % Team; column < columns; column += Team) {
        sum += term(column);
    }
    return dp_team_sum<Team>(sum) / static_cast<float>(columns);
}

template <int Team> __global__ void forward(const __grid_constant__ dp_layer_norm_args args) {
    dp_await_inputs();
    const int64_t row = dp_team_row<Team>();
    if (row >= args.rows) {
        return;
    }
    const int64_t start = row * args.columns;
    const auto x = [&](int64_t i) {
        return dp_load(args.x, args.type, start + i);
    };
    // Summing distances from one of the values keeps the bits that a large mean would cost.
    const float origin = x(0);
    const float mean =
        origin + row_mean<Team>(args.columns, [&](int64_t i) { return x(i) - origin; });
    const float variance =
        row_mean<Team>(args.columns, [&](int64_t i) { return (x(i) - mean) * (x(i) - mean); });
    const dp_statistics statistics = dp_statistics_of(mean, variance, args.epsilon);
    if (threadIdx.x % Team == 0) {
        args.saved[row] = statistics;
    }
    for (int64_t i = threadIdx.x % Team; i < args.columns; i += Team) {
        dp_store(args.y, args.type, start + i,
                 dp_layer_norm_output(&args, i, dp_standardize(statistics, x(i))));
    }
}

template <int Team> __global__ void backward(const __grid_constant__ dp_layer_norm_args args) {
    dp_await_inputs();
    const int64_t row = dp_team_row<Team>();
    if (row >= args.rows) {
        return;
    }
    const int64_t start = row * args.columns;
    const dp_statistics statistics = args.saved[row];
    const auto dy = [&](int64_t i) {
        return dp_load(args.dy, args.type, start + i);
    };
    const auto weighed = [&](int64_t i) {
        return dp_weigh_column(&args, i, dy(i));
    };
    const auto standard = [&](int64_t i) {
        return dp_standardize(statistics, dp_load(args.x, args.type, start + i));
    };
    const float offset = row_mean<Team>(args.columns, weighed);
    const float slope =
        row_mean<Team>(args.columns, [&](int64_t i) { return weighed(i) * standard(i); });
    for (int64_t i = threadIdx.x % Team; i < args.columns; i += Team) {
        const float term = dy(i) * standard(i);
        const float dx = (weighed(i) - offset - slope * standard(i)) * statistics.inverse_deviation;
        if (args.dx != nullptr) {
            dp_store(args.dx, args.type, start + i, dx);
        }
        if (args.weight_terms != nullptr) {
            args.weight_terms[start + i] = term;
        }
    }
}

} // namespace

dp_status dp_cuda_layer_norm_forward(const dp_queue *queue, const dp_layer_norm_args *args) {
    return dp_launch_rows(queue, forward<dp_warp>, forward<dp_block_threads>, args->rows,
                          args->columns, *args);
}

dp_status dp_cuda_layer_norm_backward(const dp_queue *queue, const dp_layer_norm_args *args) {
    return dp_launch_rows(queue, backward<dp_warp>, backward<dp_block_threads>, args->rows,
                          args->columns, *args);
}
