/* Matrix products as tiles that OpenMP shares out over single-threaded BLAS, or over our own
 * kernel where they are small. */
#ifndef DP_KERNELS_CPU_PRODUCT_H
#define DP_KERNELS_CPU_PRODUCT_H

#include "kernels/cpu/tile.h"
#include "runtime/backend/queue.h"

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
