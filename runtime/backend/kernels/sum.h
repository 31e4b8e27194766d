/* Sums in a fixed order: of tensors, of a matrix's rows, and of replicas' copies. */
#ifndef DP_BACKEND_KERNELS_SUM_H
#define DP_BACKEND_KERNELS_SUM_H

#include "runtime/backend/queue.h"

/* sum[i] = a[i] + b[i % period] */
typedef struct dp_add_args {
    dp_dtype type;
    const void *a;
    const void *b;
    void *sum;
    int64_t count;
    int64_t period;
} dp_add_args;

DP_DECLARE_KERNEL(dp_status, add, dp_add_args)

typedef struct dp_sum_rows_args {
    dp_dtype type;
    const void *matrix; /* [rows, columns] */
    int64_t rows;
    int64_t columns;
    float *sums; /* [columns] */
    bool accumulate;
    void *scratch;
} dp_sum_rows_args;

DP_DECLARE_KERNEL(dp_status, sum_rows, dp_sum_rows_args)

#define DP_SUM_ROWS_BANDS 64

/* Tall matrices are summed in bands of rows, whose partial sums go through the scratch. */
static inline int64_t dp_sum_rows_bands(int64_t rows) {
    int64_t bands = (rows + 255) / 256;
    return bands < DP_SUM_ROWS_BANDS ? bands : DP_SUM_ROWS_BANDS;
}

static inline size_t dp_sum_rows_scratch(int64_t rows, int64_t columns) {
    return (size_t)(dp_sum_rows_bands(rows) * columns) * sizeof(float);
}

/* Replaces each copy with the sum of all. */
typedef struct dp_sum_copies_args {
    int64_t count;
    int32_t copy_count;
    float *copies[DP_MAX_DEVICES];
} dp_sum_copies_args;

DP_DECLARE_KERNEL(dp_status, sum_copies, dp_sum_copies_args)

#endif
