#include "runtime/backend/kernels/activation.h"

#include "kernels/cpu/loops.h"

DP_SHARED_MATH void forward_as(dp_activation function, const dp_activation_args args, int64_t begin,
                               int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        dp_store(args.result, args.type, i, dp_activate(function, dp_load(args.at, args.type, i)));
    }
}

DP_SHARED_MATH void backward_as(dp_activation function, const dp_activation_args args,
                                int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        float at = dp_load(args.at, args.type, i);
        float dy = dp_load(args.dy, args.type, i);
        dp_store(args.result, args.type, i, dp_activation_gradient(function, at, dy));
    }
}

/* ReLU gets loops of its own, which call no library function and so can be vectorised. */
DP_VECTORISED static void forward_range(const void *context, int64_t begin, int64_t end) {
    const dp_activation_args *args = context;
    if (args->function == DP_RELU) {
        forward_as(DP_RELU, *args, begin, end);
    } else {
        forward_as(args->function, *args, begin, end);
    }
}

DP_VECTORISED static void backward_range(const void *context, int64_t begin, int64_t end) {
    const dp_activation_args *args = context;
    if (args->function == DP_RELU) {
        backward_as(DP_RELU, *args, begin, end);
    } else {
        backward_as(args->function, *args, begin, end);
    }
}

dp_status dp_cpu_activation_forward(const dp_queue *queue, const dp_activation_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, forward_range, args);
    return DP_OK;
}

dp_status dp_cpu_activation_backward(const dp_queue *queue, const dp_activation_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, backward_range, args);
    return DP_OK;
}
