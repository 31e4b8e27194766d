#include "kernels/cpu/small_product.h"

#include "runtime/base/memory.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f")))

enum {
    LANES = 16,
    COLUMNS = DP_SMALL_PRODUCT_COLUMNS,
    ROWS = 8,    /* with two vectors of columns, 16 sums in registers */
    DEPTH = 256, /* a panel of b then fills two thirds of the first-level cache */
    BAND = 64    /* rows of a transposed a that are copied at a time */
};

bool dp_small_product_accepts(const dp_cpu_product *product) {
    const double most_work = 1 << 28;
    /* With few rows, copying b would cost more than the product. */
    return __builtin_cpu_supports("avx512f") && product->m >= ROWS &&
           (double)product->m * (double)product->n * (double)product->k <= most_work;
}

/* Rows of a and the matching part of c, for one panel of b. */
typedef struct strip {
    const float *a;
    int64_t row_stride;
    int64_t depth_stride;
    int64_t depth;
    float *c;
    int64_t c_stride;
    __mmask16 masks[2];
    bool adds;
} strip;

static __mmask16 first_lanes(int64_t count) {
    return (__mmask16)((1U << dp_max(0, dp_min(count, LANES))) - 1);
}

/* Rows past the end repeat the last one, and are not stored. */
AVX512 static void multiply_rows(const strip *work, const float *panel, int64_t first,
                                 int64_t rows) {
    const float *a[ROWS];
    __m512 sums[ROWS][2];
#pragma GCC unroll 8
    for (int64_t row = 0; row < ROWS; row++) {
        a[row] = work->a + (first + dp_min(row, rows - 1)) * work->row_stride;
        sums[row][0] = _mm512_setzero_ps();
        sums[row][1] = _mm512_setzero_ps();
    }
    const int64_t step = work->depth_stride;
    const float *end = panel + work->depth * COLUMNS;
    for (int64_t at = 0; panel < end; panel += COLUMNS, at += step) {
        const __m512 low = _mm512_load_ps(panel);
        const __m512 high = _mm512_load_ps(panel + LANES);
#pragma GCC unroll 8
        for (int64_t row = 0; row < ROWS; row++) {
            const __m512 factor = _mm512_set1_ps(a[row][at]);
            sums[row][0] = _mm512_fmadd_ps(factor, low, sums[row][0]);
            sums[row][1] = _mm512_fmadd_ps(factor, high, sums[row][1]);
        }
    }
#pragma GCC unroll 8
    for (int64_t row = 0; row < ROWS; row++) {
#pragma GCC unroll 2
        for (int64_t half = 0; half < 2; half++) {
            float *c = work->c + (first + dp_min(row, rows - 1)) * work->c_stride + half * LANES;
            const __mmask16 stored = row < rows ? work->masks[half] : 0;
            const __m512 before = _mm512_maskz_loadu_ps(work->adds ? stored : 0, c);
            _mm512_mask_storeu_ps(c, stored, _mm512_add_ps(before, sums[row][half]));
        }
    }
}

/* Copies `depth` rows of `width` floats into rows of `padded`, filling up with zeros. */
AVX512 static void pack(float *to, int64_t padded, const float *from, int64_t stride, int64_t depth,
                        int64_t width) {
    for (int64_t k = 0; k < depth; k++) {
        for (int64_t i = 0; i < padded; i += LANES) {
            _mm512_store_ps(to + k * padded + i,
                            _mm512_maskz_loadu_ps(first_lanes(width - i), from + k * stride + i));
        }
    }
}

/* Four rounds of interleaving row i with row i + 8 transpose 16 by 16. */
AVX512 static inline void transpose(__m512 rows[LANES]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(LANES / 2));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        __m512 mixed[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + LANES / 2]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + LANES / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++) {
            rows[i] = mixed[i];
        }
    }
}

AVX512 static void pack_transposed(float *panel, const float *from, int64_t stride, int64_t depth,
                                   int64_t width) {
    for (int64_t column = 0; column < COLUMNS; column += LANES) {
        for (int64_t k = 0; k < depth; k += LANES) {
            const __mmask16 within = first_lanes(depth - k);
            __m512 block[LANES];
#pragma GCC unroll 16
            for (int64_t i = 0; i < LANES; i++) {
                block[i] = _mm512_maskz_loadu_ps(column + i < width ? within : 0,
                                                 from + dp_min(column + i, width - 1) * stride + k);
            }
            transpose(block);
#pragma GCC unroll 16
            for (int64_t i = 0; i < LANES; i++) {
                _mm512_store_ps(panel + (k + i) * COLUMNS + column, block[i]);
            }
        }
    }
}

static void multiply_band(const dp_cpu_product *product, dp_tile band, int64_t k) {
    _Alignas(64) float panel[DEPTH * COLUMNS];
    _Alignas(64) float packed_a[DEPTH * BAND];
    strip work = {.a = product->a + band.row * product->k + k,
                  .row_stride = product->k,
                  .depth_stride = 1,
                  .depth = dp_min(DEPTH, product->k - k),
                  .c_stride = product->n,
                  .adds = product->accumulate || k > 0};
    if (product->a_transposed) {
        pack(packed_a, BAND, product->a + k * product->m + band.row, product->m, work.depth,
             band.rows);
        work.a = packed_a;
        work.row_stride = 1;
        work.depth_stride = BAND;
    }
    for (int64_t column = band.column; column < band.column + band.columns; column += COLUMNS) {
        int64_t width = dp_min(COLUMNS, band.column + band.columns - column);
        if (product->b_transposed) {
            pack_transposed(panel, product->b + column * product->k + k, product->k, work.depth,
                            width);
        } else {
            pack(panel, COLUMNS, product->b + k * product->n + column, product->n, work.depth,
                 width);
        }
        work.c = product->c + band.row * product->n + column;
        work.masks[0] = first_lanes(width);
        work.masks[1] = first_lanes(width - LANES);
        for (int64_t row = 0; row < band.rows; row += ROWS) {
            multiply_rows(&work, panel, row, dp_min(ROWS, band.rows - row));
        }
    }
}

void dp_small_product_tile(const dp_cpu_product *product, dp_tile tile) {
    const int64_t height = product->a_transposed ? BAND : DEPTH;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row += height) {
        const dp_tile band = {row, dp_min(height, tile.row + tile.rows - row), tile.column,
                              tile.columns};
        for (int64_t k = 0; k < product->k; k += DEPTH) {
            multiply_band(product, band, k);
        }
    }
}

#else

bool dp_small_product_accepts(const dp_cpu_product *product) {
    (void)product;
    return false;
}

void dp_small_product_tile(const dp_cpu_product *product, dp_tile tile) {
    (void)product;
    (void)tile;
}

#endif
