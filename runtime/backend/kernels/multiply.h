/* Element-wise products. */
#ifndef DP_BACKEND_KERNELS_MULTIPLY_H
#define DP_BACKEND_KERNELS_MULTIPLY_H

#include "runtime/backend/queue.h"

/* product[i] = a[i] * b[i % period] */
typedef struct dp_multiply_args {
    dp_dtype type;
    dp_dtype product_type;
    const void *a;
    const void *b;
    void *product;
    int64_t count;
    int64_t period;
} dp_multiply_args;

DP_DECLARE_KERNEL(dp_status, multiply_elements, dp_multiply_args)

#endif
