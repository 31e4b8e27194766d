/* NEON on Arm, and elsewhere whatever the compiler makes of vectors of four. */
#include "kernels/cpu/micro_kernel.h"

#define TARGET

#if defined(__aarch64__)

#include <arm_neon.h>

/* 20 sums, of 32 registers. */
enum { LANES = 4, ROWS = 5, VECTORS = 4 };
typedef float32x4_t vector;

static inline vector multiply_add(float a, vector b, vector sums) {
    return vfmaq_n_f32(sums, b, a);
}

#else

enum { LANES = 4, ROWS = 5, VECTORS = 2 };
typedef float vector __attribute__((vector_size(16)));

static inline vector multiply_add(float a, vector b, vector sums) {
    return sums + a * b;
}

#endif

#include "kernels/cpu/micro_template.h"

const dp_micro_kernel *dp_micro_baseline(void) {
    return &kernel;
}
