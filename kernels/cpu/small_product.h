/* Our own AVX-512 kernel for small products. Divided among many threads their tiles are so small
 * that BLAS spends much of its time packing them, and OpenBLAS gives a CPU newer than itself its
 * AVX2 kernels. */
#ifndef DP_KERNELS_CPU_SMALL_PRODUCT_H
#define DP_KERNELS_CPU_SMALL_PRODUCT_H

#include "kernels/cpu/tile.h"

/* It works on this many columns at a time. */
#define DP_SMALL_PRODUCT_COLUMNS 32

/* Whether this CPU has the instructions, and the product is small enough to stay in its caches. */
bool dp_small_product_accepts(const dp_cpu_product *product);

void dp_small_product_tile(const dp_cpu_product *product, dp_tile tile);

#endif
