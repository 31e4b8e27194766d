/* The SiLU of each row's first half, times its second half. */
#ifndef DP_BACKEND_KERNELS_SWIGLU_H
#define DP_BACKEND_KERNELS_SWIGLU_H

#include "runtime/backend/queue.h"

/* Forward writes y, and backward dx. */
typedef struct dp_swiglu_args {
    dp_dtype type;
    int64_t rows;
    int64_t columns; /* of y; x has twice as many */
    const void *x;
    void *y;
    const void *dy; /* NULL in forward */
    void *dx;
} dp_swiglu_args;

DP_DECLARE_KERNEL(dp_status, swiglu, dp_swiglu_args)

#endif
