#include "runtime/backend/kernels/sum.h"

#include "kernels/cpu/loops.h"

enum { RUN = 1024, COLUMNS = 64 };

DP_VECTORISED static void sum_column_range(const void *context, int64_t begin, int64_t end) {
    const dp_sum_rows_args args = *(const dp_sum_rows_args *)context;
    for (int64_t start = begin; start < end; start += COLUMNS) {
        int64_t count = dp_min(COLUMNS, end - start);
        double sums[COLUMNS] = {0};
        for (int64_t row = 0; row < args.rows; row++) {
            for (int64_t i = 0; i < count; i++) {
                sums[i] += dp_load(args.matrix, args.type, row * args.columns + start + i);
            }
        }
        for (int64_t i = 0; i < count; i++) {
            args.sums[start + i] = (float)(sums[i] + (args.accumulate ? args.sums[start + i] : 0));
        }
    }
}

dp_status dp_cpu_sum_rows(const dp_queue *queue, const dp_sum_rows_args *args) {
    dp_share_loop(queue, args->columns, dp_max(16, dp_row_grain(args->rows)), sum_column_range,
                  args);
    return DP_OK;
}

DP_VECTORISED static void sum_copy_range(const void *context, int64_t begin, int64_t end) {
    const dp_sum_copies_args *args = context;
    for (int64_t start = begin; start < end; start += RUN) {
        int64_t count = dp_min(RUN, end - start);
        float *sums = (float *)args->copies[0] + start;
        for (int32_t copy = 1; copy < args->copy_count; copy++) {
            const float *values = (const float *)args->copies[copy] + start;
            for (int64_t i = 0; i < count; i++) {
                sums[i] += values[i];
            }
        }
        for (int32_t copy = 1; copy < args->copy_count; copy++) {
            memcpy((float *)args->copies[copy] + start, sums, (size_t)count * sizeof(float));
        }
    }
}

DP_VECTORISED static void sum_bf16_copy_range(const void *context, int64_t begin, int64_t end) {
    const dp_sum_copies_args *args = context;
    for (int64_t start = begin; start < end; start += RUN) {
        int64_t count = dp_min(RUN, end - start);
        float sums[RUN] = {0};
        for (int32_t copy = 0; copy < args->copy_count; copy++) {
            for (int64_t i = 0; i < count; i++) {
                sums[i] += dp_load(args->copies[copy], DP_BF16, start + i);
            }
        }
        for (int32_t copy = 0; copy < args->copy_count; copy++) {
            for (int64_t i = 0; i < count; i++) {
                dp_store(args->copies[copy], DP_BF16, start + i, sums[i]);
            }
        }
    }
}

dp_status dp_cpu_sum_copies(const dp_queue *queue, const dp_sum_copies_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN,
                  args->type == DP_BF16 ? sum_bf16_copy_range : sum_copy_range, args);
    return DP_OK;
}
