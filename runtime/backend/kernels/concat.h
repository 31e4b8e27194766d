/* Copying between a matrix and the matrices that lie side by side in it. */
#ifndef DP_BACKEND_KERNELS_CONCAT_H
#define DP_BACKEND_KERNELS_CONCAT_H

#include "runtime/backend/queue.h"

#include <dpar/operation.h>

typedef struct dp_concat_part {
    void *data; /* [rows, columns]; NULL to pass it over */
    int64_t first_column;
    int64_t columns;
} dp_concat_part;

typedef struct dp_concat_args {
    dp_dtype type;
    bool splits; /* from the whole to the parts */
    void *whole;
    int64_t rows;
    int64_t columns;
    int32_t part_count;
    dp_concat_part parts[DP_MAX_OP_INPUTS];
} dp_concat_args;

DP_DECLARE_KERNEL(dp_status, concat, dp_concat_args)

#endif
