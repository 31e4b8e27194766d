/* A matrix product's operands, and a tile of its result. */
#ifndef DP_KERNELS_CPU_TILE_H
#define DP_KERNELS_CPU_TILE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dp_tile {
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
} dp_tile;

/* c[m, n] = a[m, k]·b[k, n], all dense and row-major. A transposed operand is stored the other way
 * round. */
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

#endif
