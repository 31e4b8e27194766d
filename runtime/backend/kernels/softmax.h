/* Softmax over each row of an fp32 matrix. */
#ifndef DP_BACKEND_KERNELS_SOFTMAX_H
#define DP_BACKEND_KERNELS_SOFTMAX_H

#include "runtime/backend/queue.h"

typedef struct dp_softmax_args {
    int64_t rows;
    int64_t columns;
    const float *x;
    float *y;
    const float *dy;
    float *dx;
} dp_softmax_args;

DP_DECLARE_KERNEL(dp_status, softmax_forward, dp_softmax_args)
DP_DECLARE_KERNEL(dp_status, softmax_backward, dp_softmax_args)

#endif
