/* The innermost loop of a matrix product, for one instruction set. It adds each element's terms in
 * order, so an element's bits do not depend on where in a tile it lies. */
#ifndef DP_KERNELS_CPU_MICRO_KERNEL_H
#define DP_KERNELS_CPU_MICRO_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

/* The most of any kernel. Each kernel's columns divide these. */
#define DP_MICRO_ROWS 8
#define DP_MICRO_COLUMNS 32

/* c[rows, columns] = a[rows, depth]·panel[depth, the kernel's columns]. */
typedef struct dp_micro_block {
    const float *a;
    int64_t row_stride;
    int64_t depth_stride;
    int64_t depth;
    const float *panel; /* aligned to 64 bytes */
    float *c;
    int64_t c_stride;
    int64_t rows; /* no more than the kernel's */
    int64_t columns;
    bool adds;
} dp_micro_block;

/* Fills a panel from `width` columns of b, and with zeros beyond. It may write up to the next
 * multiple of 16 rows. */
typedef void (*dp_panel_packer)(float *panel, const float *b, int64_t stride, int64_t depth,
                                int64_t width);

typedef struct dp_micro_kernel {
    int64_t rows;
    int64_t columns;
    void (*multiply)(const dp_micro_block *block);
    dp_panel_packer pack;
    dp_panel_packer pack_transposed;
} dp_micro_kernel;

/* Each is NULL if this CPU lacks the instructions. Any CPU has the last. */
const dp_micro_kernel *dp_micro_avx512(void);
const dp_micro_kernel *dp_micro_avx2(void);
const dp_micro_kernel *dp_micro_baseline(void);

#endif
