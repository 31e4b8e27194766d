/* Convolution of dense images. Sums are in fp32, and their order is the same from run to run. */
#ifndef DP_BACKEND_KERNELS_CONV2D_H
#define DP_BACKEND_KERNELS_CONV2D_H

#include "runtime/backend/kernels/window.h"

typedef struct dp_conv2d_shape {
    int64_t images;
    int32_t in; /* channels */
    int32_t out;
    int32_t groups;
    dp_dtype type; /* DP_F32 or DP_BF16: of x, weight, y, dy and dx */
    dp_window window;
} dp_conv2d_shape;

/* The inputs behind one output. */
DP_SHARED_MATH int64_t dp_conv2d_depth(const dp_conv2d_shape *shape) {
    return shape->in / shape->groups * dp_window_taps(shape->window);
}

DP_SHARED_MATH int64_t dp_conv2d_inputs(const dp_conv2d_shape *shape) {
    return shape->images * shape->in * dp_input_pixels(shape->window);
}

DP_SHARED_MATH int64_t dp_conv2d_outputs(const dp_conv2d_shape *shape) {
    return shape->images * shape->out * dp_output_pixels(shape->window);
}

DP_SHARED_MATH int64_t dp_conv2d_weights(const dp_conv2d_shape *shape) {
    return shape->out * dp_conv2d_depth(shape);
}

typedef struct dp_conv2d_args {
    dp_conv2d_shape shape;
    bool wants_dx;
    bool wants_dweight;

    const void *x;      /* [images, in, height, width] */
    const void *weight; /* [out, in / groups, taps down, taps across] */
    const float *bias;  /* [out], or NULL */
    void *y;
    bool relu; /* keeps NaN */

    /* A gradient that is not wanted is NULL. */
    const void *dy;
    void *dx;
    bool mask_dx; /* x is a ReLU's output: zero dx where x <= 0 */
    float *dweight;
    float *dbias;
    bool accumulate_dweight;
    bool accumulate_dbias;

    void *saved; /* from forward to backward */
    void *scratch;
} dp_conv2d_args;

typedef struct dp_conv2d_request {
    const dp_conv2d_args *args; /* with no pointers yet */
    size_t *saved_bytes;
    size_t *scratch_bytes;
} dp_conv2d_request;

/* Sets the two sizes. Unlike a kernel it may allocate and load libraries. */
DP_DECLARE_KERNEL(dp_status, conv2d_prepare, dp_conv2d_request)

DP_DECLARE_KERNEL(dp_status, conv2d_forward, dp_conv2d_args)
DP_DECLARE_KERNEL(dp_status, conv2d_backward, dp_conv2d_args)

#endif
