/* Batch normalisation of [rows, channels, inner]. Channels-last images have a row for each pixel.
 *
 * The batch's moments come in one of two forms. In slots, each replica has its own: summing them
 * over the replicas only copies them, since the others hold zeros there, and the reader combines
 * them. Summed, one slot holds the sum of every replica's dp_moments_term. */
#ifndef DP_BACKEND_KERNELS_BATCH_NORM_H
#define DP_BACKEND_KERNELS_BATCH_NORM_H

#include "runtime/backend/kernels/channel_map.h"
#include "runtime/backend/kernels/moments.h"
#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/statistics.h"

/* y = ReLU(BatchNorm(x) + residual), where the ReLU and the residual are optional. */
typedef struct dp_batch_norm_args {
    dp_dtype type;
    int64_t rows;
    int64_t channels;
    int64_t inner;
    int64_t total; /* values in a channel, over the whole batch */
    int32_t replica;
    int32_t replicas;
    bool summed;
    bool leads; /* it has the batch's first row, and so brings what all replicas know to a sum */
    float epsilon;
    bool uses_batch; /* and not the running statistics */
    bool relu;
    const float *weight; /* these two may be NULL */
    const float *bias;
    const float *running_mean;
    const float *running_variance;

    const void *x;
    const void *residual;                /* or NULL */
    const dp_channel_map *residual_maps; /* if set, the residual is normalised by them first */
    void *y;                             /* NULL to find only the maps */
    dp_moments *moments;                 /* [replicas, channels] */
    dp_channel_map *maps;                /* [channels], from forward to backward */
    /* Where the ReLU let its input through, in the back end's own form. With no residual it may be
     * NULL, and backward works that out again from x. */
    uint8_t *mask;

    const void *dy;
    dp_gradient_sums *sums;   /* [channels]; NULL if backward is to find its own */
    dp_channel_slope *slopes; /* [channels], which backward writes; NULL if x has no gradient */
    void *dx;                 /* these four may be NULL */
    void *dresidual;
    float *dweight;
    float *dbias;
    bool accumulate_dweight;
    bool accumulate_dbias;

    /* [part_count, channels] of dp_moments, or in backward of dp_gradient_sums, if the kernel that
     * wrote x or dy found them on the way. */
    const void *parts;
    int64_t part_count;

    void *scratch;
} dp_batch_norm_args;

/* These two read only the type and the sizes. */
DP_DECLARE_KERNEL(size_t, batch_norm_scratch, dp_batch_norm_args)
DP_DECLARE_KERNEL(size_t, batch_norm_mask_bytes, dp_batch_norm_args)

/* Fills this replica's slot of the moments. Forward follows it if the batch is used. */
DP_DECLARE_KERNEL(dp_status, batch_norm_moments, dp_batch_norm_args)
DP_DECLARE_KERNEL(dp_status, batch_norm_forward, dp_batch_norm_args)

/* Fills the sums with this replica's, for backward to read once they are the whole batch's. */
DP_DECLARE_KERNEL(dp_status, batch_norm_sums, dp_batch_norm_args)
DP_DECLARE_KERNEL(dp_status, batch_norm_backward, dp_batch_norm_args)

typedef struct dp_moments_terms_args {
    const dp_moments *own;
    dp_moments *terms;
    int64_t channels;
    int64_t count; /* of this replica's values in a channel */
    int64_t total;
    bool centres; /* `terms` holds a first sum, around whose mean the second is taken */
    bool leads;
} dp_moments_terms_args;

DP_DECLARE_KERNEL(dp_status, moments_terms, dp_moments_terms_args)

typedef struct dp_running_statistics_args {
    const dp_progress *progress;
    const dp_moments *moments;
    int64_t channels;
    int32_t replicas;
    bool summed;
    int64_t total;
    double momentum;
    float *mean; /* each of these is NULL if it is frozen */
    float *variance;
    float *batches;
} dp_running_statistics_args;

DP_DECLARE_KERNEL(dp_status, track_statistics, dp_running_statistics_args)

/* A first sum gives the replicas' average mean and unbiased variance. A second gives the whole
 * batch's: near its mean, fp32 sums cancel no bits. */
DP_SHARED_MATH dp_moments dp_moments_term(const dp_moments_terms_args *args, int64_t channel) {
    const dp_moments *own = &args->own[channel];
    const double count = (double)args->count;
    const double share = count / (double)args->total;
    dp_moments term = {own->count, 0, 0, 0};
    if (args->centres) {
        const float pivot = args->terms[channel].mean;
        const double distance = dp_exact_mean(own) - pivot;
        term.mean = args->leads ? pivot : 0;
        term.remainder = (float)(share * distance);
        term.squares = (float)(own->squares + count * distance * distance);
    } else {
        const double unbiased = count > 1 ? own->squares / (count - 1) : 0;
        term.mean = (float)(share * dp_exact_mean(own));
        term.squares = (float)(share * unbiased * (double)(args->total - 1));
    }
    return term;
}

/* One channel's slots, which lie `stride` apart. In order and in double, so that every device gets
 * the same bits. */
DP_SHARED_MATH void dp_combine_moments(const dp_moments *slots, int32_t count, int64_t stride,
                                       bool summed, int64_t total, double *mean, double *squares) {
    if (summed) {
        double excess = (double)total * slots->remainder * slots->remainder;
        *mean = dp_exact_mean(slots);
        *squares = slots->squares < excess ? 0 : slots->squares - excess;
        return;
    }
    double sum = 0;
    for (int32_t i = 0; i < count; i++) {
        sum += slots[i * stride].count * dp_exact_mean(&slots[i * stride]);
    }
    *mean = sum / (double)total;
    *squares = 0;
    for (int32_t i = 0; i < count; i++) {
        double distance = dp_exact_mean(&slots[i * stride]) - *mean;
        *squares += slots[i * stride].squares + slots[i * stride].count * distance * distance;
    }
}

DP_SHARED_MATH void dp_store_map(const dp_batch_norm_args *args, int64_t channel, float mean,
                                 float variance) {
    dp_statistics statistics = dp_statistics_of(mean, variance, args->epsilon);
    float weight = args->weight != NULL ? args->weight[channel] : 1;
    dp_channel_map map = {mean, weight * statistics.inverse_deviation,
                          args->bias != NULL ? args->bias[channel] : 0,
                          statistics.inverse_deviation};
    args->maps[channel] = map;
}

DP_SHARED_MATH void dp_find_map(const dp_batch_norm_args *args, int64_t channel) {
    if (!args->uses_batch) {
        dp_store_map(args, channel, args->running_mean[channel], args->running_variance[channel]);
        return;
    }
    double mean = 0;
    double squares = 0;
    dp_combine_moments(args->moments + channel, args->replicas, args->channels, args->summed,
                       args->total, &mean, &squares);
    dp_store_map(args, channel, (float)mean, (float)(squares / (double)args->total));
}

DP_SHARED_MATH bool dp_batch_norm_needs_sums(const dp_batch_norm_args *args) {
    return args->dweight != NULL || args->dbias != NULL ||
           (args->uses_batch && args->slopes != NULL);
}

/* The parameters' gradients are summed over the replicas later, so of the whole batch's sums only
 * one replica makes them. */
DP_SHARED_MATH void dp_use_sums(const dp_batch_norm_args *args, int64_t channel,
                                dp_gradient_sums whole) {
    dp_channel_map map = args->maps[channel];
    dp_gradient_sums own = {0, 0};
    if (args->sums == NULL || args->leads) {
        own = whole;
    }
    if (args->dweight != NULL) {
        float gradient = own.centered * map.inverse_deviation;
        args->dweight[channel] = gradient + (args->accumulate_dweight ? args->dweight[channel] : 0);
    }
    if (args->dbias != NULL) {
        args->dbias[channel] = own.plain + (args->accumulate_dbias ? args->dbias[channel] : 0);
    }
    if (args->slopes != NULL) {
        dp_channel_slope slope = {0, 0};
        if (args->uses_batch) {
            float share = map.scale / (float)args->total;
            slope.slope = share * whole.centered * map.inverse_deviation * map.inverse_deviation;
            slope.offset = share * whole.plain;
        }
        args->slopes[channel] = slope;
    }
}

/* A NaN would never leave the running statistics, and the gate cannot hold back a forward or an
 * accumulated step whose update is skipped later. */
DP_SHARED_MATH void dp_track_channel(const dp_running_statistics_args *args, int64_t channel) {
    double mean = 0;
    double squares = 0;
    double kept = 1 - args->momentum;
    dp_combine_moments(args->moments + channel, args->replicas, args->channels, args->summed,
                       args->total, &mean, &squares);
    bool finite = isfinite((float)squares);
    if (finite && args->mean != NULL) {
        args->mean[channel] = (float)(kept * args->mean[channel] + args->momentum * mean);
    }
    if (finite && args->variance != NULL) {
        double unbiased = squares / (double)(args->total - 1);
        args->variance[channel] =
            (float)(kept * args->variance[channel] + args->momentum * unbiased);
    }
    if (args->batches != NULL && channel == 0) {
        *args->batches += 1;
    }
}

#endif
