#include "kernels/cpu/blocked_product.h"

#include "runtime/base/memory.h"

#include <string.h>

enum {
    DEPTH = 256, /* a panel of b then fills at most two thirds of the first-level cache */
    BAND = 480,  /* rows of a, for the second-level cache; a multiple of every kernel's */
    LINE = 16    /* floats */
};

const dp_micro_kernel *dp_best_micro_kernel(void) {
    const dp_micro_kernel *kernel = dp_micro_avx512();
    kernel = kernel != NULL ? kernel : dp_micro_avx2();
    return kernel != NULL ? kernel : dp_micro_baseline();
}

/* A band of a. Each group of the kernel's rows starts `group_stride` after the last. */
typedef struct band_of_a {
    const float *first;
    int64_t group_stride;
    int64_t row_stride;
    int64_t depth_stride;
} band_of_a;

/* Each group's values become consecutive, in the order that the kernel reads them. */
static band_of_a pack_transposed_a(float *packed, const float *from, int64_t stride, int64_t depth,
                                   int64_t rows, int64_t group_rows) {
    const int64_t group_stride = depth * group_rows + DP_MICRO_ROWS;
    for (int64_t first = 0; first < depth; first += LINE) {
        const int64_t last = dp_min(depth, first + LINE);
        float *group = packed;
        for (int64_t row = 0; row < rows; row += group_rows, group += group_stride) {
            /* A copy of a fixed size is far quicker. The next one overwrites its excess. */
            const bool has_room = row + DP_MICRO_ROWS <= rows;
            for (int64_t k = first; k < last; k++) {
                if (has_room) {
                    memcpy(group + k * group_rows, from + k * stride + row,
                           DP_MICRO_ROWS * sizeof(float));
                } else {
                    memcpy(group + k * group_rows, from + k * stride + row,
                           (size_t)dp_min(group_rows, rows - row) * sizeof(float));
                }
            }
        }
    }
    return (band_of_a){packed, group_stride, 1, group_rows};
}

static band_of_a take_band(const dp_micro_kernel *kernel, const dp_cpu_product *product,
                           dp_tile band, int64_t k, float *packed) {
    const int64_t depth = dp_min(DEPTH, product->k - k);
    if (product->a_transposed) {
        return pack_transposed_a(packed, product->a + k * product->m + band.row, product->m, depth,
                                 band.rows, kernel->rows);
    }
    const float *a = product->a + band.row * product->k + k;
    /* Long rows lie far apart, where they crowd each other out of the caches. */
    if (product->k < INT64_C(4) * DEPTH || band.columns <= 2 * kernel->columns) {
        return (band_of_a){a, kernel->rows * product->k, product->k, 1};
    }
    for (int64_t row = 0; row < band.rows; row++) {
        memcpy(packed + row * (DEPTH + LINE), a + row * product->k, (size_t)depth * sizeof(float));
    }
    return (band_of_a){packed, kernel->rows * (DEPTH + LINE), DEPTH + LINE, 1};
}

/* The part of b that the next panel will hold, as runs of consecutive floats. */
typedef struct upcoming {
    const float *next;
    int64_t runs;
    int64_t length;
    int64_t stride;
} upcoming;

static upcoming part_of_b(const dp_cpu_product *product, int64_t k, int64_t depth, int64_t column,
                          int64_t width) {
    if (product->b_transposed) {
        return (upcoming){product->b + column * product->k + k, width, depth, product->k};
    }
    return (upcoming){product->b + k * product->n + column, depth, width, product->n};
}

static void prefetch_runs(upcoming *part, int64_t runs) {
    for (; runs > 0 && part->runs > 0; runs--) {
        for (int64_t i = 0; i < part->length; i += LINE) {
            __builtin_prefetch(part->next + i, 0, 2);
        }
        __builtin_prefetch(part->next + part->length - 1, 0, 2);
        part->next += --part->runs > 0 ? part->stride : 0;
    }
}

static void multiply_band(const dp_micro_kernel *kernel, const dp_cpu_product *product,
                          dp_tile band, int64_t k) {
    _Alignas(64) float panel[DEPTH * DP_MICRO_COLUMNS];
    _Alignas(64) float packed_a[BAND * (DEPTH + LINE)];
    const band_of_a a = take_band(kernel, product, band, k, packed_a);
    const int64_t end = band.column + band.columns;
    const int64_t groups = dp_divide_up(band.rows, kernel->rows);
    dp_micro_block block = {.row_stride = a.row_stride,
                            .depth_stride = a.depth_stride,
                            .depth = dp_min(DEPTH, product->k - k),
                            .panel = panel,
                            .c_stride = product->n,
                            .adds = product->accumulate || k > 0};
    for (int64_t column = band.column; column < end; column += kernel->columns) {
        block.columns = dp_min(kernel->columns, end - column);
        upcoming b = part_of_b(product, k, block.depth, column, block.columns);
        (product->b_transposed ? kernel->pack_transposed
                               : kernel->pack)(panel, b.next, b.stride, block.depth, block.columns);
        const int64_t next = column + kernel->columns;
        b = next < end
                ? part_of_b(product, k, block.depth, next, dp_min(kernel->columns, end - next))
                : (upcoming){0};
        const int64_t runs_at_once = dp_divide_up(b.runs, groups);
        for (int64_t group = 0; group < groups; group++) {
            const int64_t row = group * kernel->rows;
            block.a = a.first + group * a.group_stride;
            block.c = product->c + (band.row + row) * product->n + column;
            block.rows = dp_min(kernel->rows, band.rows - row);
            prefetch_runs(&b, runs_at_once);
            kernel->multiply(&block);
        }
    }
}

void dp_multiply_in_blocks(const dp_micro_kernel *kernel, const dp_cpu_product *product,
                           dp_tile tile) {
    const int64_t bands = dp_divide_up(tile.rows, BAND);
    const int64_t height = dp_divide_up(tile.rows, dp_max(1, bands) * kernel->rows) * kernel->rows;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row += height) {
        const dp_tile band = {row, dp_min(height, tile.row + tile.rows - row), tile.column,
                              tile.columns};
        for (int64_t k = 0; k < product->k; k += DEPTH) {
            multiply_band(kernel, product, band, k);
        }
    }
}
