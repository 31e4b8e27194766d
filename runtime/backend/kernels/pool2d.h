/* The maximum or the mean of each window of channels-last images. Pooling has no dilation. */
#ifndef DP_BACKEND_KERNELS_POOL2D_H
#define DP_BACKEND_KERNELS_POOL2D_H

#include "runtime/backend/kernels/channel_map.h"
#include "runtime/backend/kernels/window.h"

/* A winner whose gradient the ReLU before the pooling would zero. In one byte it is UINT8_MAX. */
#define DP_NO_WINNER UINT16_MAX

DP_SHARED_MATH size_t dp_winner_bytes(dp_window window) {
    return dp_window_taps(window) <= UINT8_MAX ? sizeof(uint8_t) : sizeof(uint16_t);
}

typedef struct dp_pool2d_args {
    dp_dtype type;
    int64_t images;
    int32_t channels;
    dp_window window;
    bool average;
    bool exclude_padding;

    const void *x; /* [images, height, width, channels] */
    void *y;
    void *winners; /* the tap of each maximum, for backward; or NULL */
    const void *dy;
    void *dx;

    /* A maximum can take in the BatchNorm and the ReLU before it. Each keeps or reverses the order
     * of a channel's values, so only the winners need to go through them. */
    const dp_channel_map *maps; /* or NULL */
    bool relu;
    void *chosen;                   /* x at each winner, for BatchNorm's sums; or NULL */
    const dp_channel_slope *slopes; /* with the maps, in backward, which then reads x */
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

DP_SHARED_MATH int32_t dp_tap_at(dp_window window, dp_reach down, dp_reach across, int32_t row,
                                 int32_t column) {
    return (row - down.origin) * window.across.taps + column - across.origin;
}

/* The outputs whose windows hold any of the positions from `first` to `last`. */
typedef struct dp_span {
    int32_t begin;
    int32_t end;
} dp_span;

DP_SHARED_MATH dp_span dp_outputs_over(dp_axis axis, int32_t first, int32_t last) {
    int32_t beyond = first + axis.padding - axis.taps;
    int32_t end = (last + axis.padding) / axis.stride + 1;
    dp_span outputs = {beyond < 0 ? 0 : beyond / axis.stride + 1, end < axis.out ? end : axis.out};
    return outputs;
}

#endif
