/* Matrix products as tiles that OpenMP shares out over single-threaded BLAS, or over our own
 * kernel where they are small. */
#ifndef DP_KERNELS_CPU_PRODUCT_H
#define DP_KERNELS_CPU_PRODUCT_H

#include "runtime/backend/queue.h"

typedef struct dp_tile {
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
} dp_tile;

/* c[m, n] = a[m, k]·b[k, n], all dense and row-major. A transposed operand is stored the other way
 * round. No dimension may exceed INT32_MAX. */
typedef struct dp_cpu_product dp_cpu_product;
struct dp_cpu_product {
    int64_t m;
    int64_t n;
    int64_t k;
    const float *a;
    const float *b;
    float *c;
    bool a_transposed;
    bool b_transposed;
    bool accumulate;
    /* If set, runs on each finished tile while it is still in the cache. */
    void (*finish)(const dp_cpu_product *product, dp_tile tile);
    const void *context;
};

/* Makes OpenBLAS single-threaded, for the whole process. Call it on each thread that multiplies. */
void dp_cpu_prepare_blas(void);

/* Turns bf16 values into the floats that a product takes. */
void dp_cpu_widen(const dp_queue *queue, const void *values, void *widened, int64_t count);

/* How many of the queue's threads have enough to do; at least one. */
int64_t dp_threads_worth(const dp_queue *queue, double multiply_adds);

void dp_cpu_multiply(const dp_queue *queue, const dp_cpu_product *product);

/* One tile, on the calling thread. */
void dp_cpu_multiply_tile(const dp_cpu_product *product, dp_tile tile);

#endif
