/* What BatchNorm needs to know of a part of a channel's values. */
#ifndef DP_BACKEND_KERNELS_MOMENTS_H
#define DP_BACKEND_KERNELS_MOMENTS_H

#include "runtime/backend/queue.h"

typedef struct dp_moments {
    float count;
    float mean;
    float remainder; /* what fp32 drops of the mean; the distances between large means need it */
    float squares;   /* the sum of squared distances from the mean */
} dp_moments;

DP_SHARED_MATH dp_moments dp_make_moments(float count, double mean, float squares) {
    dp_moments moments = {count, (float)mean, (float)(mean - (float)mean), squares};
    return moments;
}

DP_SHARED_MATH double dp_exact_mean(const dp_moments *moments) {
    return (double)moments->mean + moments->remainder;
}

typedef struct dp_gradient_sums {
    float plain;    /* of dy */
    float centered; /* of dy * (x - mean) */
} dp_gradient_sums;

#endif
