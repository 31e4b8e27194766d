/* How a window slides over an image. Every position, padding included, fits 32 bits. */
#ifndef DP_BACKEND_KERNELS_WINDOW_H
#define DP_BACKEND_KERNELS_WINDOW_H

#include "runtime/backend/queue.h"

typedef struct dp_axis {
    int32_t in;
    int32_t out;
    int32_t taps; /* the window's size */
    int32_t stride;
    int32_t padding;
    int32_t dilation;
} dp_axis;

typedef struct dp_window {
    dp_axis down;
    dp_axis across;
} dp_window;

/* Where a tap of an output's window falls. Outside 0 to in - 1 it is padding. */
DP_SHARED_MATH int32_t dp_tap_position(dp_axis axis, int32_t output, int32_t tap) {
    return output * axis.stride - axis.padding + tap * axis.dilation;
}

DP_SHARED_MATH bool dp_is_inside(dp_axis axis, int32_t position) {
    return (uint32_t)position < (uint32_t)axis.in;
}

DP_SHARED_MATH int64_t dp_input_pixels(dp_window window) {
    return (int64_t)window.down.in * window.across.in;
}

DP_SHARED_MATH int64_t dp_output_pixels(dp_window window) {
    return (int64_t)window.down.out * window.across.out;
}

DP_SHARED_MATH int64_t dp_window_taps(dp_window window) {
    return (int64_t)window.down.taps * window.across.taps;
}

#endif
