/* The maximum or the mean of each window. Pooling has no dilation. */
#ifndef DP_BACKEND_KERNELS_POOL2D_H
#define DP_BACKEND_KERNELS_POOL2D_H

#include "runtime/backend/kernels/window.h"

#include <math.h>

/* A winner whose gradient the ReLU before the pooling would zero. */
#define DP_NO_WINNER UINT16_MAX

typedef struct dp_pool2d_args {
    dp_dtype type;
    int64_t planes; /* images times channels */
    dp_window window;
    bool average;
    bool exclude_padding;
    bool mask_dx; /* x is a ReLU's output; only for the maximum */

    const void *x;
    void *y;
    uint16_t *winners; /* the tap of each maximum, for backward; or NULL */
    const void *dy;
    void *dx;
} dp_pool2d_args;

DP_DECLARE_KERNEL(dp_status, pool2d_forward, dp_pool2d_args)
DP_DECLARE_KERNEL(dp_status, pool2d_backward, dp_pool2d_args)

/* One output's window along an axis. It starts at `origin`, perhaps in the padding, and holds the
 * image's positions from `begin` to before `end`, of which there is at least one. */
typedef struct dp_reach {
    int32_t origin;
    int32_t begin;
    int32_t end;
    int32_t divisor;
} dp_reach;

DP_SHARED_MATH dp_reach dp_reach_of(dp_axis axis, int32_t output, bool exclude_padding) {
    dp_reach reach;
    reach.origin = dp_tap_position(axis, output, 0);
    int32_t limit = reach.origin + axis.taps;
    int32_t padded_end = limit < axis.in + axis.padding ? limit : axis.in + axis.padding;
    reach.begin = reach.origin > 0 ? reach.origin : 0;
    reach.end = limit < axis.in ? limit : axis.in;
    reach.divisor = exclude_padding ? reach.end - reach.begin : padded_end - reach.origin;
    return reach;
}

DP_SHARED_MATH float dp_pool_divisor(dp_reach down, dp_reach across) {
    return (float)down.divisor * (float)across.divisor;
}

/* A window's maximum so far. */
typedef struct dp_leader {
    float value;
    int32_t tap;
} dp_leader;

DP_SHARED_MATH int32_t dp_tap_at(dp_window window, dp_reach down, dp_reach across, int32_t row,
                                 int32_t column) {
    return (row - down.origin) * window.across.taps + column - across.origin;
}

DP_SHARED_MATH void dp_challenge(dp_leader *leader, float value, int32_t tap) {
    bool wins = value > leader->value || isnan(value);
    leader->value = wins ? value : leader->value;
    leader->tap = wins ? tap : leader->tap;
}

DP_SHARED_MATH uint16_t dp_winner_of(dp_leader leader, bool mask_dx) {
    return mask_dx && leader.value <= 0 ? (uint16_t)DP_NO_WINNER : (uint16_t)leader.tap;
}

#endif
