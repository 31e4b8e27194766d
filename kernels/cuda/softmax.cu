#include "runtime/backend/kernels/softmax.h"

#include "kernels/cuda/reduce.cuh"

namespace {

template <int Team> __global__ void forward(const dp_softmax_args args) {
    dp_await_inputs();
    const int64_t row = dp_team_row<Team>();
    if (row >= args.rows) {
        return;
    }
    const int64_t first = row * args.columns + threadIdx.x % Team;
    const int64_t end = (row + 1) * args.columns;
    float largest = -INFINITY;
    for (int64_t i = first; i < end; i += Team) {
        largest = fmaxf(largest, args.x[i]);
    }
    largest = dp_team_max<Team>(largest);
    float sum = 0;
    for (int64_t i = first; i < end; i += Team) {
        sum += expf(args.x[i] - largest);
    }
    sum = dp_team_sum<Team>(sum);
    for (int64_t i = first; i < end; i += Team) {
        args.y[i] = expf(args.x[i] - largest) / sum;
    }
}

template <int Team> __global__ void backward(const dp_softmax_args args) {
    dp_await_inputs();
    const int64_t row = dp_team_row<Team>();
    if (row >= args.rows) {
        return;
    }
    const int64_t first = row * args.columns + threadIdx.x % Team;
    const int64_t end = (row + 1) * args.columns;
    float mean = 0;
    for (int64_t i = first; i < end; i += Team) {
        mean = fmaf(args.dy[i], args.y[i], mean);
    }
    mean = dp_team_sum<Team>(mean);
    for (int64_t i = first; i < end; i += Team) {
        args.dx[i] = args.y[i] * (args.dy[i] - mean);
    }
}

} // namespace

dp_status dp_cuda_softmax_forward(const dp_queue *queue, const dp_softmax_args *args) {
    return dp_launch_rows(queue, forward<dp_warp>, forward<dp_block_threads>, args->rows,
                          args->columns, *args);
}

dp_status dp_cuda_softmax_backward(const dp_queue *queue, const dp_softmax_args *args) {
    return dp_launch_rows(queue, backward<dp_warp>, backward<dp_block_threads>, args->rows,
                          args->columns, *args);
}
