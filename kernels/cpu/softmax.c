#include "runtime/backend/kernels/softmax.h"

#include "kernels/cpu/loops.h"

#include <math.h>

static void forward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_softmax_args *args = context;
    for (int64_t row = begin; row < end; row++) {
        float *y = args->y + row * args->columns;
        float largest = -INFINITY;
        for (int64_t i = 0; i < args->columns; i++) {
            y[i] = dp_load(args->x, args->type, row * args->columns + i);
            largest = y[i] > largest ? y[i] : largest;
        }
        double sum = 0;
        for (int64_t i = 0; i < args->columns; i++) {
            float power = expf(y[i] - largest);
            y[i] = args->logarithm ? y[i] - largest : power;
            sum += power;
        }
        float logarithm = (float)log(sum);
        for (int64_t i = 0; i < args->columns; i++) {
            y[i] = args->logarithm ? y[i] - logarithm : y[i] / (float)sum;
        }
    }
}

static void backward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_softmax_args *args = context;
    for (int64_t row = begin; row < end; row++) {
        int64_t first = row * args->columns;
        double mean = 0;
        for (int64_t i = first; i < first + args->columns; i++) {
            mean += (double)args->dy[i] * args->y[i];
        }
        for (int64_t i = first; i < first + args->columns; i++) {
            dp_store(args->dx, args->type, i, args->y[i] * (args->dy[i] - (float)mean));
        }
    }
}

static void logarithm_backward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_softmax_args *args = context;
    for (int64_t row = begin; row < end; row++) {
        int64_t first = row * args->columns;
        double sum = 0;
        for (int64_t i = first; i < first + args->columns; i++) {
            sum += args->dy[i];
        }
        for (int64_t i = first; i < first + args->columns; i++) {
            dp_store(args->dx, args->type, i, args->dy[i] - expf(args->y[i]) * (float)sum);
        }
    }
}

dp_status dp_cpu_softmax_forward(const dp_queue *queue, const dp_softmax_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), forward_rows, args);
    return DP_OK;
}

dp_status dp_cpu_softmax_backward(const dp_queue *queue, const dp_softmax_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns),
                  args->logarithm ? logarithm_backward_rows : backward_rows, args);
    return DP_OK;
}
