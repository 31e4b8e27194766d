/* One matrix product through cuBLASLt. */
#ifndef DP_CUDA_PRODUCT_H
#define DP_CUDA_PRODUCT_H

#include "runtime/backend/queue.h"

/* c[m, n] = a[m, k]·b[k, n], all dense and row-major. A transposed operand is stored the other way
 * round. */
typedef struct dp_cuda_product {
    int64_t m;
    int64_t n;
    int64_t k;
    const void *a;
    const void *b;
    void *c;
    const void *addend; /* like c, and it may be c; or NULL */
    bool a_transposed;
    bool b_transposed;
    dp_dtype operand_type;
    dp_dtype result_type;
    const void *bias; /* [n], of the result's type; may be NULL */
    bool relu;
    int32_t batch; /* if above 1, each operand is that many matrices, one after another */
    void *workspace;
    size_t workspace_bytes;
} dp_cuda_product;

/* NVIDIA advises 32 MiB on Hopper; only large products have kernels that use so much. */
static inline size_t dp_product_workspace(double multiply_adds) {
    const size_t mebibyte = (size_t)1 << 20;
    return (multiply_adds > 1e9 ? 32 : 4) * mebibyte;
}

/* If cuBLASLt has no kernel for the product with its bias and ReLU, leaves `done` false and queues
 * nothing. Without those, that is an error. */
dp_status dp_cuda_multiply(const dp_queue *queue, const dp_cuda_product *product, bool *done);

#endif
