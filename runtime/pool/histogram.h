/* Durations in buckets whose width grows with their value, for percentiles in fixed memory. */
#ifndef DP_POOL_HISTOGRAM_H
#define DP_POOL_HISTOGRAM_H

#include "runtime/base/clock.h"

/* Each doubling has 32 buckets, up to 2^44 ns, which is nearly five hours. */
#define DP_HISTOGRAM_BUCKETS (40 * 32)

/* Starts as zeros. */
typedef struct dp_histogram {
    uint64_t total;
    dp_time longest;
    uint64_t counts[DP_HISTOGRAM_BUCKETS];
} dp_histogram;

void dp_histogram_add(dp_histogram *histogram, dp_time duration);
void dp_histogram_merge(dp_histogram *sum, const dp_histogram *term);

/* The duration that `percent` of those added do not exceed; 0 if there are none. */
dp_time dp_histogram_percentile(const dp_histogram *histogram, int percent);

#endif
