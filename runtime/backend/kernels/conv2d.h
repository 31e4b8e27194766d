/* Convolution of channels-last images. Sums are in fp32, and their order is the same from run to
 * run. */
#ifndef DP_BACKEND_KERNELS_CONV2D_H
#define DP_BACKEND_KERNELS_CONV2D_H

#include "runtime/backend/kernels/channel_map.h"
#include "runtime/backend/kernels/moments.h"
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

/* Whether each channel is convolved with one filter of its own. */
DP_SHARED_MATH bool dp_is_depthwise(const dp_conv2d_shape *shape) {
    return shape->in == shape->groups && shape->out == shape->groups;
}

/* The BatchNorm and the ReLU that made x. Backward masks dx, and takes the sums that they need. */
typedef struct dp_norm_before {
    const void *x; /* the BatchNorm's */
    const uint8_t *mask;
    const dp_channel_map *maps;
    dp_gradient_sums *sums; /* [dx_parts, in]; NULL for none of this */
} dp_norm_before;

typedef struct dp_conv2d_args {
    dp_conv2d_shape shape;
    bool wants_dx;
    bool wants_dweight;

    const void *x;      /* [images, height, width, in] */
    const void *weight; /* [out, taps down, taps across, in / groups] */
    const float *bias;  /* [out], or NULL */
    void *y;
    bool relu; /* keeps NaN */

    /* These are only for a back end that offers them. */
    bool x_is_planar;  /* [images, in, height, width] */
    dp_moments *parts; /* [y_parts, out]: the moments of parts of y; or NULL */
    dp_norm_before norm;

    /* A gradient that is not wanted is NULL. */
    const void *dy;
    void *dx;
    float *dweight;
    float *dbias;
    bool accumulate_dx;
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

/* What a back end can do at little cost. It depends on the shape, the bias and the ReLU. */
typedef struct dp_conv2d_offer {
    bool copies_x;   /* so forward takes it planar too, and backward does not read it */
    int64_t y_parts; /* these two are 0 if it cannot take the sums */
    int64_t dx_parts;
} dp_conv2d_offer;

DP_DECLARE_KERNEL(dp_conv2d_offer, conv2d_offer, dp_conv2d_args)

/* Sets the two sizes. Unlike a kernel it may allocate and load libraries. */
DP_DECLARE_KERNEL(dp_status, conv2d_prepare, dp_conv2d_request)

DP_DECLARE_KERNEL(dp_status, conv2d_forward, dp_conv2d_args)
DP_DECLARE_KERNEL(dp_status, conv2d_backward, dp_conv2d_args)

/* Applies the bias and the ReLU, if there are any, to y in place. */
DP_DECLARE_KERNEL(dp_status, finish_conv2d, dp_conv2d_args)

#endif
