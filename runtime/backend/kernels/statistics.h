/* What a normalisation subtracts and multiplies by. */
#ifndef DP_BACKEND_KERNELS_STATISTICS_H
#define DP_BACKEND_KERNELS_STATISTICS_H

#include "runtime/backend/queue.h"

#include <math.h>

typedef struct dp_statistics {
    float mean;
    float inverse_deviation;
} dp_statistics;

DP_SHARED_MATH dp_statistics dp_statistics_of(float mean, float variance, float epsilon) {
    dp_statistics statistics = {mean, 1 / sqrtf(variance + epsilon)};
    return statistics;
}

#endif
