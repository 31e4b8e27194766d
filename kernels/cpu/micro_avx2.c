#include "kernels/cpu/micro_kernel.h"

#include <stddef.h>

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))

/* 12 sums, of 16 registers. */
enum { LANES = 8, ROWS = 6, VECTORS = 2 };
typedef __m256 vector;

TARGET static inline vector multiply_add(float a, vector b, vector sums) {
    return _mm256_fmadd_ps(_mm256_set1_ps(a), b, sums);
}

#include "kernels/cpu/micro_template.h"

const dp_micro_kernel *dp_micro_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernel : NULL;
}

#else

const dp_micro_kernel *dp_micro_avx2(void) {
    return NULL;
}

#endif
