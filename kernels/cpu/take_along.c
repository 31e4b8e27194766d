#include "runtime/backend/kernels/take_along.h"

#include "kernels/cpu/loops.h"

static void take_range(const void *args, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        dp_take_element(args, i);
    }
}

static void return_range(const void *args, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        dp_return_line(args, i);
    }
}

dp_status dp_cpu_take_along_forward(const dp_queue *queue, const dp_take_along_args *args) {
    dp_share_loop(queue, args->outer * args->taken * args->inner, DP_GRAIN, take_range, args);
    return DP_OK;
}

dp_status dp_cpu_take_along_backward(const dp_queue *queue, const dp_take_along_args *args) {
    memset(args->dx, 0, (size_t)(args->outer * args->size * args->inner) * sizeof(float));
    dp_share_loop(queue, args->outer * args->inner, dp_row_grain(args->taken), return_range, args);
    return DP_OK;
}
