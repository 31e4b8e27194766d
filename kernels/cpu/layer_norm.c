#include "runtime/backend/kernels/layer_norm.h"

#include "kernels/cpu/dropout.h"
#include "kernels/cpu/loops.h"

enum { BLOCK = 256 };

DP_SHARED_MATH dp_statistics measure_row(const dp_layer_norm_args args, const void *x,
                                         int64_t start) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < args.columns; i++) {
        sum += dp_load(x, args.type, start + i);
    }
    double mean = args.uncentred ? 0 : sum / (double)args.columns;
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < args.columns; i++) {
        double distance = dp_load(x, args.type, start + i) - mean;
        squares += distance * distance;
    }
    return dp_statistics_of((float)mean, (float)(squares / (double)args.columns), args.epsilon);
}

/* One row of to = addend + dropout(from), where the addend may be NULL. */
DP_SHARED_MATH void drop_and_add(const dp_layer_norm_args args, int64_t start, const void *from,
                                 const void *addend, void *to) {
    float values[BLOCK];
    for (int64_t first = start; first < start + args.columns; first += BLOCK) {
        int64_t count = dp_min(BLOCK, start + args.columns - first);
        for (int64_t i = 0; i < count; i++) {
            values[i] = dp_load(from, args.type, first + i);
        }
        if (args.dropout.probability > 0) {
            dp_cpu_drop(&args.dropout, first, count, values, values);
        }
        for (int64_t i = 0; i < count; i++) {
            float added = addend != NULL ? dp_load(addend, args.type, first + i) : 0;
            dp_store(to, args.type, first + i, values[i] + added);
        }
    }
}

DP_VECTORISED static void forward_rows(const void *context, int64_t begin, int64_t end) {
    const dp_layer_norm_args args = *(const dp_layer_norm_args *)context;
    void *sum = args.sum != NULL ? args.sum : args.y;
    const void *x = args.addend != NULL ? sum : args.x;
    for (int64_t row = begin; row < end; row++) {
        int64_t start = row * args.columns;
        if (args.addend != NULL) {
            drop_and_add(args, start, args.x, args.addend, sum);
        }
        const dp_statistics statistics = measure_row(args, x, start);
        args.saved[row] = statistics;
#pragma omp simd
        for (int64_t i = 0; i < args.columns; i++) {
            float standard = dp_standardize(statistics, dp_load(x, args.type, start + i));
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
        float offset = args.uncentred ? 0 : (float)(plain / (double)args.columns);
        float slope = (float)(aligned / (double)args.columns);
        for (int64_t i = 0; i < args.columns; i++) {
            float standard = dp_standardize(statistics, dp_load(args.x, args.type, start + i));
            float dy = dp_load(args.dy, args.type, start + i);
            float rest = dp_weigh_column(&args, i, dy) - offset - slope * standard;
            float added = args.addend != NULL ? dp_load(args.addend, args.type, start + i) : 0;
            dp_store(args.dx, args.type, start + i, rest * statistics.inverse_deviation + added);
        }
        if (args.dropped != NULL) {
            drop_and_add(args, start, args.dx, NULL, args.dropped);
        }
    }
}

DP_VECTORISED static void weight_gradient_columns(const void *context, int64_t begin, int64_t end) {
    const dp_layer_norm_args args = *(const dp_layer_norm_args *)context;
    for (int64_t first = begin; first < end; first += BLOCK) {
        int64_t count = dp_min(BLOCK, end - first);
        double sums[BLOCK] = {0};
        for (int64_t row = 0; row < args.rows; row++) {
            int64_t start = row * args.columns + first;
            for (int64_t i = 0; i < count; i++) {
                sums[i] += dp_load(args.dy, args.type, start + i) *
                           dp_standardize(args.saved[row], dp_load(args.x, args.type, start + i));
            }
        }
        float *gradient = args.dweight.sums + first;
        for (int64_t i = 0; i < count; i++) {
            gradient[i] = (float)(sums[i] + (args.dweight.accumulate ? gradient[i] : 0));
        }
    }
}

static dp_status sum_columns(const dp_queue *queue, const dp_layer_norm_args *args,
                             const void *matrix, dp_column_sums to) {
    const dp_sum_rows_args sum = {args->type, matrix,        args->rows, args->columns,
                                  to.sums,    to.accumulate, NULL};
    return to.sums != NULL ? dp_cpu_sum_rows(queue, &sum) : DP_OK;
}

dp_status dp_cpu_layer_norm_forward(const dp_queue *queue, const dp_layer_norm_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), forward_rows, args);
    return DP_OK;
}

dp_status dp_cpu_layer_norm_backward(const dp_queue *queue, const dp_layer_norm_args *args) {
    if (args->dx != NULL) {
        dp_share_loop(queue, args->rows, dp_row_grain(args->columns), backward_rows, args);
    }
    if (args->dweight.sums != NULL) {
        dp_share_loop(queue, args->columns, dp_max(16, dp_row_grain(args->rows)),
                      weight_gradient_columns, args);
    }
    DP_TRY(sum_columns(queue, args, args->dy, args->dbias));
    return sum_columns(queue, args, args->dropped != NULL ? args->dropped : args->dx,
                       args->result_sums);
}

size_t dp_cpu_layer_norm_scratch(const dp_queue *queue, const dp_layer_norm_args *args) {
    (void)queue;
    (void)args;
    return 0;
}
