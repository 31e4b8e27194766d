/* Softmax over each row of a matrix. */
#ifndef DP_BACKEND_KERNELS_SOFTMAX_H
#define DP_BACKEND_KERNELS_SOFTMAX_H

#include "runtime/backend/queue.h"

typedef struct dp_softmax_args {
    dp_dtype type; /* of x and dx */
    int64_t rows;
    int64_t columns;
    const void *x;
    float *y;
    const float *dy;
    void *dx;
    bool logarithm; /* y is the softmax's */
} dp_softmax_args;

DP_DECLARE_KERNEL(dp_status, softmax_forward, dp_softmax_args)
DP_DECLARE_KERNEL(dp_status, softmax_backward, dp_softmax_args)

#endif
