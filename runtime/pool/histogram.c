#include "runtime/pool/histogram.h"

#include "runtime/base/memory.h"

enum { STEP_BITS = 5, STEPS = 1 << STEP_BITS };

static int64_t bucket_of(dp_time duration) {
    if (duration < STEPS) {
        return dp_max(duration, 0);
    }
    int64_t shift = 63 - __builtin_clzll((uint64_t)duration) - STEP_BITS;
    return dp_min(shift * STEPS + (duration >> shift), DP_HISTOGRAM_BUCKETS - 1);
}

static dp_time middle_of(int64_t bucket) {
    int64_t shift = dp_max(bucket / STEPS - 1, 0);
    return ((bucket - shift * STEPS) << shift) + (INT64_C(1) << shift) / 2;
}

void dp_histogram_add(dp_histogram *histogram, dp_time duration) {
    histogram->counts[bucket_of(duration)]++;
    histogram->total++;
    histogram->longest = dp_max(histogram->longest, duration);
}

void dp_histogram_merge(dp_histogram *sum, const dp_histogram *term) {
    for (int i = 0; i < DP_HISTOGRAM_BUCKETS; i++) {
        sum->counts[i] += term->counts[i];
    }
    sum->total += term->total;
    sum->longest = dp_max(sum->longest, term->longest);
}

dp_time dp_histogram_percentile(const dp_histogram *histogram, int percent) {
    uint64_t rank = (histogram->total * (uint64_t)percent + 99) / 100;
    uint64_t passed = 0;
    for (int i = 0; i < DP_HISTOGRAM_BUCKETS; i++) {
        passed += histogram->counts[i];
        if (passed >= rank) {
            return dp_min(middle_of(i), histogram->longest);
        }
    }
    return histogram->longest;
}
