/* One tile of a product, in blocks that fit the caches.
 *
 * BLAS is not used: its bits change with the size of a tile, and so with the number of threads, and
 * OpenBLAS starts threads as it loads and never returns if it cannot map its buffers. This takes
 * no memory but the stack's. */
#ifndef DP_KERNELS_CPU_BLOCKED_PRODUCT_H
#define DP_KERNELS_CPU_BLOCKED_PRODUCT_H

#include "kernels/cpu/micro_kernel.h"
#include "kernels/cpu/tile.h"

const dp_micro_kernel *dp_best_micro_kernel(void);

void dp_multiply_in_blocks(const dp_micro_kernel *kernel, const dp_cpu_product *product,
                           dp_tile tile);

#endif
