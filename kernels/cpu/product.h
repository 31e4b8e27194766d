/* Matrix products as tiles that a replica's threads share. The tiling never changes the bits. */
#ifndef DP_KERNELS_CPU_PRODUCT_H
#define DP_KERNELS_CPU_PRODUCT_H

#include "kernels/cpu/tile.h"
#include "runtime/backend/queue.h"

/* Turns bf16 values into the floats that a product takes. */
void dp_cpu_widen(const dp_queue *queue, const void *values, void *widened, int64_t count);

/* Into how many parts to cut work whose parts keep sums of their own. The bits depend on that, so
 * it does not follow the number of threads. */
int64_t dp_fixed_parts(double multiply_adds);

void dp_cpu_multiply(const dp_queue *queue, const dp_cpu_product *product);

/* One tile, on the calling thread. */
void dp_cpu_multiply_tile(const dp_cpu_product *product, dp_tile tile);

#endif
