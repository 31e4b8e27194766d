/* Sums, means and extremes over any dimensions of a strided array, in a fixed order. */
#ifndef DP_BACKEND_KERNELS_REDUCTION_H
#define DP_BACKEND_KERNELS_REDUCTION_H

#include "runtime/backend/kernels/functions.h"

typedef enum dp_reduction {
    DP_REDUCE_SUM,
    DP_REDUCE_MEAN,
    DP_REDUCE_MAX,
    DP_REDUCE_MIN
} dp_reduction;

/* Some of an array's dimensions, as one run of `count` places. */
typedef struct dp_walk {
    int32_t rank; /* at least 1 */
    int64_t count;
    int64_t sizes[DP_MAX_RANK];
    int64_t strides[DP_MAX_RANK];
} dp_walk;

typedef struct dp_reduction_args {
    dp_reduction function;
    dp_dtype type; /* of x */
    const void *x;
    dp_walk results; /* where each one's terms start in x */
    dp_walk terms;
    float *y; /* dense */
    void *scratch;
} dp_reduction_args;

DP_DECLARE_KERNEL(dp_status, reduction, dp_reduction_args)

DP_SHARED_MATH int64_t dp_walk_offset(const dp_walk *walk, int64_t place) {
    int64_t offset = 0;
    for (int32_t i = walk->rank - 1; i > 0; i--) {
        int64_t outer = place / walk->sizes[i];
        offset += (place - outer * walk->sizes[i]) * walk->strides[i];
        place = outer;
    }
    return offset + place * walk->strides[0];
}

DP_SHARED_MATH bool dp_reduction_adds(dp_reduction function) {
    return function == DP_REDUCE_SUM || function == DP_REDUCE_MEAN;
}

/* The result of no terms. */
DP_SHARED_MATH float dp_reduction_start(dp_reduction function) {
    if (dp_reduction_adds(function)) {
        return 0;
    }
    return function == DP_REDUCE_MAX ? -INFINITY : INFINITY;
}

DP_SHARED_MATH float dp_combine_terms(dp_reduction function, float a, float b) {
    if (dp_reduction_adds(function)) {
        return a + b;
    }
    return function == DP_REDUCE_MAX ? dp_larger(a, b) : dp_smaller(a, b);
}

/* Few results with many terms would not fill a GPU, so their terms are cut into bands, whose
 * results go through the scratch. */
static inline int64_t dp_reduction_bands(const dp_reduction_args *args) {
    const int64_t band_terms = 2048;
    const int64_t most = args->results.count <= 32 ? 1024 : 1 + 32 * 1024 / args->results.count;
    int64_t bands = (args->terms.count + band_terms - 1) / band_terms;
    return bands < most ? bands : most;
}

static inline size_t dp_reduction_scratch(const dp_reduction_args *args) {
    int64_t bands = dp_reduction_bands(args);
    return bands > 1 ? (size_t)(bands * args->results.count) * sizeof(float) : 0;
}

#endif
