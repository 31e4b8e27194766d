/* What BatchNorm does to each value of a channel, once its statistics are known. */
#ifndef DP_BACKEND_KERNELS_CHANNEL_MAP_H
#define DP_BACKEND_KERNELS_CHANNEL_MAP_H

#include "runtime/backend/queue.h"

/* y = (x - mean) * scale + shift */
typedef struct __attribute__((aligned(16))) dp_channel_map {
    float mean;
    float scale;
    float shift;
    float inverse_deviation;
} dp_channel_map;

/* What dx owes to the statistics: dx = dy * scale - (x - mean) * slope - offset */
typedef struct __attribute__((aligned(8))) dp_channel_slope {
    float slope;
    float offset;
} dp_channel_slope;

DP_SHARED_MATH float dp_normalize(dp_channel_map map, float x) {
    return (x - map.mean) * map.scale + map.shift;
}

DP_SHARED_MATH float dp_normalize_gradient(dp_channel_map map, dp_channel_slope slope, float x,
                                           float dy) {
    return dy * map.scale - (x - map.mean) * slope.slope - slope.offset;
}

/* Whether a ReLU passes this value and its gradient. It keeps NaN. */
DP_SHARED_MATH bool dp_passes_relu(float value) {
    return !(value <= 0);
}

#endif
