/* What Snake's CPU and CUDA code share. */
#ifndef EXAMPLES_CUSTOM_OP_SNAKE_MATH_H
#define EXAMPLES_CUSTOM_OP_SNAKE_MATH_H

#include <dpar/dpar.h>

#include <math.h>

#ifdef __CUDACC__
#define SNAKE_MATH static __device__ inline
#else
#define SNAKE_MATH static inline
#endif

typedef struct snake_arrays {
    int64_t rows;
    int64_t features;
    const float *x;
    const float *a;
    float *y;
    const float *dy;
    float *dx; /* these two are NULL if they are not wanted */
    float *da;
} snake_arrays;

SNAKE_MATH void snake_forward_at(const snake_arrays *arrays, int64_t i) {
    float a = arrays->a[i % arrays->features];
    float sine = sinf(a * arrays->x[i]);
    arrays->y[i] = arrays->x[i] + sine * sine / a;
}

/* Writes the element's gradient, and returns its part of the frequency's. */
SNAKE_MATH float snake_backward_at(const snake_arrays *arrays, int64_t i) {
    float a = arrays->a[i % arrays->features];
    float x = arrays->x[i];
    float wave = sinf(2 * a * x);
    if (arrays->dx != NULL) {
        arrays->dx[i] = arrays->dy[i] * (1 + wave);
    }
    return arrays->dy[i] * (x * wave - (arrays->y[i] - x)) / a;
}

/* These queue their kernels on the stream, and do not wait. */
DP_BEGIN_DECLARATIONS
dp_status snake_forward_cuda(const snake_arrays *arrays, void *stream);
dp_status snake_backward_cuda(const snake_arrays *arrays, void *stream);
DP_END_DECLARATIONS

#endif
