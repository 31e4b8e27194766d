#include "kernels/cpu/micro_kernel.h"

#include "runtime/base/memory.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f")))

/* With two vectors of columns, 16 sums in registers. */
enum { LANES = 16, COLUMNS = 2 * LANES, ROWS = 8 };

static __mmask16 first_lanes(int64_t count) {
    return (__mmask16)((1U << dp_max(0, dp_min(count, LANES))) - 1);
}

/* Rows past the end repeat the last one, and are not stored. */
AVX512 static void multiply(const dp_micro_block *block) {
    const dp_micro_block work = *block;
    const __mmask16 masks[2] = {first_lanes(work.columns), first_lanes(work.columns - LANES)};
    const float *panel = work.panel;
    const float *a[ROWS];
    __m512 sums[ROWS][2];
#pragma GCC unroll 8
    for (int64_t row = 0; row < ROWS; row++) {
        a[row] = work.a + dp_min(row, work.rows - 1) * work.row_stride;
        const float *c = work.c + dp_min(row, work.rows - 1) * work.c_stride;
        __builtin_prefetch(c, 1);
        __builtin_prefetch(c + work.columns / 2, 1);
        __builtin_prefetch(c + work.columns - 1, 1);
        sums[row][0] = _mm512_setzero_ps();
        sums[row][1] = _mm512_setzero_ps();
    }
    const int64_t step = work.depth_stride;
    const float *end = panel + work.depth * COLUMNS;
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
            float *c = work.c + dp_min(row, work.rows - 1) * work.c_stride + half * LANES;
            const __mmask16 stored = row < work.rows ? masks[half] : 0;
            const __m512 before = _mm512_maskz_loadu_ps(work.adds ? stored : 0, c);
            _mm512_mask_storeu_ps(c, stored, _mm512_add_ps(before, sums[row][half]));
        }
    }
}

AVX512 static void pack(float *panel, const float *from, int64_t stride, int64_t depth,
                        int64_t width) {
    for (int64_t k = 0; k < depth; k++) {
        for (int64_t i = 0; i < COLUMNS; i += LANES) {
            _mm512_store_ps(panel + k * COLUMNS + i,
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

const dp_micro_kernel *dp_micro_avx512(void) {
    static const dp_micro_kernel kernel = {ROWS, COLUMNS, multiply, pack, pack_transposed};
    return __builtin_cpu_supports("avx512f") ? &kernel : NULL;
}

#else

const dp_micro_kernel *dp_micro_avx512(void) {
    return NULL;
}

#endif
