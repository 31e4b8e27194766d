/* Consecutive integers. */
#ifndef DP_BACKEND_KERNELS_COUNT_UP_H
#define DP_BACKEND_KERNELS_COUNT_UP_H

#include "runtime/backend/queue.h"

typedef struct dp_count_up_args {
    int64_t first;
    int64_t count;
    int64_t *numbers;
} dp_count_up_args;

DP_DECLARE_KERNEL(dp_status, count_up, dp_count_up_args)

#endif
