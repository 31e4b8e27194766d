#include "runtime/backend/kernels/layer_norm.h"

#include "kernels/cpu/loops.h"

DP_SHARED_MATH dp_statistics measure_row(const dp_layer_norm_args args, int64_t start) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < args.columns; i++) {
        sum += dp_load(args.x, args.type, start + i);
    }
    double mean = sum / (double)args.columns;
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < args.columns; i++) {
        double distance = dp_load(args.x, args.type, start + i) - mean;
        squares += distance * distance;
    }
    return dp_statistics_of((float)mean, (float)(squares / (double)args.columns), args.epsilon);
}

DP_VECTORISED static void forward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_layer_norm_args args = *(const dp_layer_norm_args *)context;
    for (int64_t row = begin; row < end; row++) {
        int64_t start = row * args.columns;
        const dp_statistics statistics = measure_row(args, start);
        args.saved[row] = statistics;
        for (int64_t i = 0; i < args.columns; i++) {
            float standard = dp_standardize(statistics, dp_load(args.x, args.type, start + i));
            dp_store(args.y, args.type, start + i, dp_layer_norm_output(&args, i, standard));
        }
    }
}

DP_VECTORISED static void backward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_layer_norm_args args = *(const dp_layer_norm_args *)context;
    for (int64_t row = begin; row < end; row++) {
        int64_t start = row * args.columns;
        const dp_statistics statistics = args.saved[row];
        double plain = 0;
        double aligned = 0;
#pragma omp simd reduction(+ : plain, aligned)
        for (int64_t i = 0; i < args.columns; i++) {
            float weighed = dp_weigh_column(&args, i, dp_load(args.dy, args.type, start + i));
            plain += weighed;
            aligned += weighed * dp_standardize(statistics, dp_load(args.x, args.type, start + i));
        }
        float offset = (float)(plain / (double)args.columns);
        float slope = (float)(aligned / (double)args.columns);
        for (int64_t i = 0; i < args.columns; i++) {
            float standard = dp_standardize(statistics, dp_load(args.x, args.type, start + i));
            float dy = dp_load(args.dy, args.type, start + i);
            float rest = dp_weigh_column(&args, i, dy) - offset - slope * standard;
            if (args.dx != NULL) {
                dp_store(args.dx, args.type, start + i, rest * statistics.inverse_deviation);
            }
            if (args.weight_terms != NULL) {
                args.weight_terms[start + i] = dy * standard;
            }
        }
    }
}

dp_status dp_cpu_layer_norm_forward(const dp_queue *queue, const dp_layer_norm_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), forward_rows, args);
    return DP_OK;
}

dp_status dp_cpu_layer_norm_backward(const dp_queue *queue, const dp_layer_norm_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), backward_rows, args);
    return DP_OK;
}
