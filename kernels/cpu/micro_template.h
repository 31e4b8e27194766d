/* A micro-kernel in the compiler's vector types, for instruction sets with no masks. The file that
 * includes it defines TARGET, `vector`, LANES, ROWS, VECTORS to a row, and `multiply_add`. */
#ifndef DP_KERNELS_CPU_MICRO_TEMPLATE_H
#define DP_KERNELS_CPU_MICRO_TEMPLATE_H

#include "kernels/cpu/micro_kernel.h"
#include "runtime/base/memory.h"

#include <string.h>

enum { COLUMNS = VECTORS * LANES };

TARGET static inline vector load(const float *from) {
    vector values;
    memcpy(&values, from, sizeof values);
    return values;
}

TARGET static inline void store_sums(const dp_micro_block *work, float *c, int64_t count,
                                     vector sums) {
    if (count >= LANES) {
        sums += work->adds ? load(c) : (vector){0};
        memcpy(c, &sums, sizeof sums);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        c[i] = (work->adds ? c[i] : 0) + sums[i];
    }
}

/* Rows past the end repeat the last one, and are not stored. */
TARGET static void multiply(const dp_micro_block *block) {
    const dp_micro_block work = *block;
    const float *a[ROWS];
    vector sums[ROWS][VECTORS];
#pragma GCC unroll 8
    for (int64_t row = 0; row < ROWS; row++) {
        const float *c = work.c + dp_min(row, work.rows - 1) * work.c_stride;
        __builtin_prefetch(c, 1);
        __builtin_prefetch(c + work.columns - 1, 1);
        a[row] = work.a + dp_min(row, work.rows - 1) * work.row_stride;
#pragma GCC unroll 4
        for (int64_t i = 0; i < VECTORS; i++) {
            sums[row][i] = (vector){0};
        }
    }
    const float *end = work.panel + work.depth * COLUMNS;
    int64_t at = 0;
#pragma GCC unroll 2
    for (const float *b = work.panel; b < end; b += COLUMNS, at += work.depth_stride) {
#pragma GCC unroll 8
        for (int64_t row = 0; row < ROWS; row++) {
#pragma GCC unroll 4
            for (int64_t i = 0; i < VECTORS; i++) {
                sums[row][i] = multiply_add(a[row][at], load(b + i * LANES), sums[row][i]);
            }
        }
    }
#pragma GCC unroll 8
    for (int64_t row = 0; row < ROWS; row++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < VECTORS; i++) {
            if (row < work.rows) {
                store_sums(&work, work.c + row * work.c_stride + i * LANES,
                           work.columns - i * LANES, sums[row][i]);
            }
        }
    }
}

TARGET static void pack(float *panel, const float *from, int64_t stride, int64_t depth,
                        int64_t width) {
    for (int64_t k = 0; k < depth; k++, panel += COLUMNS, from += stride) {
        if (width == COLUMNS) {
            memcpy(panel, from, COLUMNS * sizeof(float));
        } else {
            memset(panel, 0, COLUMNS * sizeof(float));
            memcpy(panel, from, (size_t)width * sizeof(float));
        }
    }
}

typedef float quad __attribute__((vector_size(16)));

/* Two rounds of interleaving row i with row i + 2 transpose 4 by 4. */
TARGET static inline void transpose_quads(float *panel, const float *from, int64_t stride) {
    quad rows[4];
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
        memcpy(&rows[i], from + i * stride, sizeof(quad));
    }
#pragma GCC unroll 2
    for (int round = 0; round < 2; round++) {
        const quad old[4] = {rows[0], rows[1], rows[2], rows[3]};
        rows[0] = (quad){old[0][0], old[2][0], old[0][1], old[2][1]};
        rows[1] = (quad){old[0][2], old[2][2], old[0][3], old[2][3]};
        rows[2] = (quad){old[1][0], old[3][0], old[1][1], old[3][1]};
        rows[3] = (quad){old[1][2], old[3][2], old[1][3], old[3][3]};
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
        memcpy(panel + i * COLUMNS, &rows[i], sizeof(quad));
    }
}

TARGET static void pack_transposed(float *panel, const float *from, int64_t stride, int64_t depth,
                                   int64_t width) {
    for (int64_t column = 0; column < COLUMNS; column += 4) {
        int64_t k = 0;
        for (; column + 4 <= width && k + 4 <= depth; k += 4) {
            transpose_quads(panel + k * COLUMNS + column, from + column * stride + k, stride);
        }
        for (; k < depth; k++) {
            for (int64_t i = column; i < column + 4; i++) {
                panel[k * COLUMNS + i] = i < width ? from[i * stride + k] : 0;
            }
        }
    }
}

static const dp_micro_kernel kernel = {ROWS, COLUMNS, multiply, pack, pack_transposed};

#endif
