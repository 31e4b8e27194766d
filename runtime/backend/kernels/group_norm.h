/* GroupNorm of channels-last images. Each pass first takes two sums for each channel of each image,
 * and combines them in double precision, where a large mean does not cancel the variance. */
#ifndef DP_BACKEND_KERNELS_GROUP_NORM_H
#define DP_BACKEND_KERNELS_GROUP_NORM_H

#include "runtime/backend/kernels/statistics.h"
#include "runtime/backend/kernels/sum.h"

typedef struct dp_group_norm_args {
    dp_dtype type; /* of x, y, dy and dx: all [images, pixels, channels] */
    int64_t images;
    int64_t pixels;
    int32_t channels;
    int32_t groups;
    float epsilon;
    const float *weight; /* these two are [channels], or NULL */
    const float *bias;
    dp_statistics *saved; /* [images, groups], from forward to backward */

    const void *x;
    void *y;
    bool relu; /* on y; keeps NaN */

    const void *dy;
    void *dx; /* may be NULL */
    dp_column_sums dweight;
    dp_column_sums dbias;
    void *scratch;
} dp_group_norm_args;

DP_DECLARE_KERNEL(size_t, group_norm_scratch, dp_group_norm_args)
DP_DECLARE_KERNEL(dp_status, group_norm_forward, dp_group_norm_args)
DP_DECLARE_KERNEL(dp_status, group_norm_backward, dp_group_norm_args)

/* Forward, the sums of x and of x². Backward, those of dy and of dy * (x - mean). */
typedef struct __attribute__((aligned(16))) dp_sum_pair {
    double plain;
    double product;
} dp_sum_pair;

/* dx = dy * weight * inverse_deviation - (x - mean) * slope - offset */
typedef struct dp_group_slope {
    float slope;
    float offset;
} dp_group_slope;

/* The scratch, for images that are summed in `bands` bands of pixels. */
typedef struct dp_group_workspace {
    dp_sum_pair *sums;      /* [images, bands, channels] */
    dp_group_slope *slopes; /* [images, groups] */
    float *shares;          /* [2, images, channels]: each image's of dweight, then of dbias */
} dp_group_workspace;

static inline size_t dp_group_workspace_bytes(const dp_group_norm_args *args, int64_t bands) {
    size_t channel_bytes = (size_t)bands * sizeof(dp_sum_pair) + 2 * sizeof(float);
    return (size_t)args->images *
           ((size_t)args->channels * channel_bytes + (size_t)args->groups * sizeof(dp_group_slope));
}

static inline dp_group_workspace dp_group_workspace_of(const dp_group_norm_args *args,
                                                       int64_t bands) {
    dp_group_workspace space;
    space.sums = (dp_sum_pair *)args->scratch;
    space.slopes = (dp_group_slope *)(space.sums + args->images * bands * args->channels);
    space.shares = (float *)(space.slopes + args->images * args->groups);
    return space;
}

DP_SHARED_MATH int32_t dp_group_width(const dp_group_norm_args *args) {
    return args->channels / args->groups;
}

DP_SHARED_MATH float dp_group_weight(const dp_group_norm_args *args, int64_t channel) {
    return args->weight != NULL ? args->weight[channel] : 1;
}

/* Backward: leaves one image's shares of a channel's parameter gradients, and returns what the
 * channel adds to its group's sums. `group` counts over all images. */
DP_SHARED_MATH dp_sum_pair dp_finish_channel(const dp_group_norm_args *args,
                                             const dp_group_workspace *space, int64_t group,
                                             int64_t channel, dp_sum_pair sums) {
    float *share = space->shares + group / args->groups * args->channels + channel;
    share[0] = (float)(sums.product * args->saved[group].inverse_deviation);
    share[args->images * args->channels] = (float)sums.plain;
    double weight = dp_group_weight(args, channel);
    dp_sum_pair weighted = {sums.plain * weight, sums.product * weight};
    return weighted;
}

/* Leaves a group's statistics or, in backward, its slope. */
DP_SHARED_MATH void dp_finish_group(const dp_group_norm_args *args, const dp_group_workspace *space,
                                    bool backward, int64_t group, dp_sum_pair sums) {
    double count = (double)(args->pixels * dp_group_width(args));
    double mean = sums.plain / count;
    if (backward) {
        double inverse = args->saved[group].inverse_deviation;
        space->slopes[group].slope = (float)(inverse * inverse * inverse * sums.product / count);
        space->slopes[group].offset = (float)(inverse * mean);
    } else {
        double variance = sums.product / count - mean * mean;
        args->saved[group] =
            dp_statistics_of((float)mean, variance < 0 ? 0 : (float)variance, args->epsilon);
    }
}

#endif
