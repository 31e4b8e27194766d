/* Copying chosen rows of an array, whatever they hold: how a loader makes batches. */
#ifndef DP_BACKEND_KERNELS_PICK_H
#define DP_BACKEND_KERNELS_PICK_H

#include "runtime/backend/queue.h"

/* Row i of `to` becomes row indices[i] of `from`. On a GPU both are aligned to 16 bytes. */
typedef struct dp_pick_args {
    const void *from;
    void *to;
    const int64_t *indices;
    int64_t rows;
    int64_t row_bytes;
} dp_pick_args;

DP_DECLARE_KERNEL(dp_status, pick, dp_pick_args)

#endif
