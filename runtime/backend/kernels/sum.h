/* Sums in a fixed order: of a matrix's rows, and of replicas' copies. */
#ifndef DP_BACKEND_KERNELS_SUM_H
#define DP_BACKEND_KERNELS_SUM_H

#include "runtime/backend/queue.h"

/* Where a kernel leaves the sum of each column of something that it computes anyway. */
typedef struct dp_column_sums {
    float *sums; /* NULL if they are not wanted */
    bool accumulate;
} dp_column_sums;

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

/* Tall matrices are summed in bands of rows, whose partial sums go through the scratch. There are
 * enough of them to fill a large GPU. */
static inline int64_t dp_sum_rows_bands(int64_t rows, int64_t columns) {
    const int64_t band_rows = 128;
    const int64_t most = columns <= 256 ? 512 : 1 + 512 * 256 / columns;
    int64_t bands = (rows + band_rows - 1) / band_rows;
    return bands < most ? bands : most;
}

static inline size_t dp_sum_rows_scratch(int64_t rows, int64_t columns) {
    return (size_t)(dp_sum_rows_bands(rows, columns) * columns) * sizeof(float);
}

/* Replaces each copy with the sum of all. */
typedef struct dp_sum_copies_args {
    int64_t count;
    int32_t copy_count;
    dp_dtype type; /* bf16 is summed in fp32, and rounded once */
    void *copies[DP_MAX_DEVICES];
} dp_sum_copies_args;

DP_DECLARE_KERNEL(dp_status, sum_copies, dp_sum_copies_args)

#endif
