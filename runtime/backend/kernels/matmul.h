/* A batch of matrix products, summed in fp32 in an order that is the same from run to run. */
#ifndef DP_BACKEND_KERNELS_MATMUL_H
#define DP_BACKEND_KERNELS_MATMUL_H

#include "runtime/backend/queue.h"

/* c[count, m, n] = a[count, m, k]·b[count, k, n], all dense and row-major. A transposed operand's
 * matrices are stored the other way round. No matrix may have a side beyond INT32_MAX. */
typedef struct dp_matmul_args {
    dp_dtype type; /* DP_F32 or DP_BF16, of all three */
    int64_t count;
    int64_t m;
    int64_t n;
    int64_t k;
    const void *a;
    const void *b;
    void *c;
    bool a_transposed;
    bool b_transposed;
    void *scratch;
} dp_matmul_args;

DP_DECLARE_KERNEL(dp_status, matmul, dp_matmul_args)
DP_DECLARE_KERNEL(size_t, matmul_scratch, dp_matmul_args)

#endif
