/* Batch normalisation of [rows, channels, inner].
 *
 * Each replica cuts its share of a channel into `parts`, and describes each part in a slot of its
 * own. Summing the slots over the replicas only copies them, since the others hold zeros there, and
 * whoever needs the whole batch's statistics combines the slots itself. */
#ifndef DP_BACKEND_KERNELS_BATCH_NORM_H
#define DP_BACKEND_KERNELS_BATCH_NORM_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/statistics.h"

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

typedef struct dp_batch_norm_args {
    dp_dtype type;
    int64_t rows;
    int64_t channels;
    int64_t inner;
    int64_t total; /* values in a channel, over the whole batch */
    int32_t parts;
    float epsilon;
    bool relu;
    const float *weight; /* these two may be NULL */
    const float *bias;
    const float *running_mean;
    const float *running_variance;

    const void *x;
    void *y;
    dp_moments *moments;  /* [channels, slots]; NULL to use the running statistics */
    dp_statistics *saved; /* what forward used */
    int32_t slots;
    int32_t first_slot; /* this replica's */

    const void *dy;
    dp_gradient_sums *sums; /* [channels, slots]; NULL if no gradient needs them */
    void *dx;               /* these three may be NULL */
    float *dweight;
    float *dbias;
    bool accumulate_dweight;
    bool accumulate_dbias;
} dp_batch_norm_args;

DP_DECLARE_KERNEL(dp_status, batch_norm_moments, dp_batch_norm_args)
DP_DECLARE_KERNEL(dp_status, batch_norm_forward, dp_batch_norm_args)
DP_DECLARE_KERNEL(dp_status, batch_norm_sums, dp_batch_norm_args)
DP_DECLARE_KERNEL(dp_status, batch_norm_backward, dp_batch_norm_args)

typedef struct dp_running_statistics_args {
    const dp_progress *progress;
    const dp_moments *moments;
    int64_t channels;
    int32_t slots;
    int64_t total;
    double momentum;
    float *mean; /* each of these is NULL if it is frozen */
    float *variance;
    float *batches;
} dp_running_statistics_args;

DP_DECLARE_KERNEL(dp_status, track_statistics, dp_running_statistics_args)

/* How many channels a GPU's block takes. Where a channel's runs are short, a warp reads across the
 * channels. With few channels, a wide tile would leave threads idle or need too many parts. */
static inline int32_t dp_batch_norm_tile(int64_t channels, int64_t inner) {
    if (inner >= 8 || channels <= 2) {
        return 1;
    }
    return channels >= 1024 ? 32 : channels >= 128 ? 16 : channels > 8 ? 8 : 4;
}

/* Enough to fill a large GPU. It must not depend on the device, since replicas may differ. */
static inline int32_t dp_batch_norm_parts(int64_t rows, int64_t channels, int64_t inner) {
    const int64_t blocks = 512;
    const int64_t most = 128;
    const int64_t least_work = 2048;
    int64_t across = dp_batch_norm_tile(channels, inner);
    int64_t parts = blocks / ((channels + across - 1) / across);
    int64_t worthwhile = rows * inner / (least_work / across);
    parts = parts < worthwhile ? parts : worthwhile;
    return (int32_t)(parts < 1 ? 1 : parts < most ? parts : most);
}

/* In slot order and in double, so that every device gets the same bits. */
DP_SHARED_MATH void dp_combine_moments(const dp_moments *slots, int32_t count, int64_t total,
                                       double *mean, double *squares) {
    double sum = 0;
    for (int32_t i = 0; i < count; i++) {
        sum += slots[i].count * dp_exact_mean(&slots[i]);
    }
    *mean = sum / (double)total;
    *squares = 0;
    for (int32_t i = 0; i < count; i++) {
        double distance = dp_exact_mean(&slots[i]) - *mean;
        *squares += slots[i].squares + slots[i].count * distance * distance;
    }
}

/* y = (x - mean) * scale + shift, and dx = dy * scale - (x - mean) * slope - offset */
typedef struct dp_channel_map {
    float mean;
    float scale;
    float shift;
    float slope;
    float offset;
} dp_channel_map;

DP_SHARED_MATH dp_channel_map dp_channel_map_of(const dp_batch_norm_args *args, int64_t channel,
                                                dp_statistics statistics) {
    float weight = args->weight != NULL ? args->weight[channel] : 1;
    dp_channel_map map = {statistics.mean, weight * statistics.inverse_deviation,
                          args->bias != NULL ? args->bias[channel] : 0, 0, 0};
    return map;
}

/* Adds what the input's gradient owes to the statistics, from the whole batch's sums. */
DP_SHARED_MATH void dp_follow_statistics(dp_channel_map *map, dp_statistics statistics,
                                         dp_gradient_sums sums, int64_t total) {
    float share = map->scale / (float)total;
    map->slope =
        share * sums.centered * statistics.inverse_deviation * statistics.inverse_deviation;
    map->offset = share * sums.plain;
}

DP_SHARED_MATH float dp_normalize(dp_channel_map map, bool relu, float x) {
    float y = (x - map.mean) * map.scale + map.shift;
    return relu && y < 0 ? 0 : y;
}

/* The ReLU's mask is computed again, which is cheaper than reading the output. */
DP_SHARED_MATH float dp_before_relu(dp_channel_map map, bool relu, float x, float dy) {
    return relu && dp_normalize(map, false, x) <= 0 ? 0 : dy;
}

DP_SHARED_MATH float dp_normalize_gradient(dp_channel_map map, bool relu, float x, float dy) {
    return dp_before_relu(map, relu, x, dy) * map.scale - (x - map.mean) * map.slope - map.offset;
}

/* From this replica's own sums. */
DP_SHARED_MATH void dp_store_affine_gradients(const dp_batch_norm_args *args, int64_t channel,
                                              dp_gradient_sums sums) {
    if (args->dweight != NULL) {
        float gradient = sums.centered * args->saved[channel].inverse_deviation;
        args->dweight[channel] = gradient + (args->accumulate_dweight ? args->dweight[channel] : 0);
    }
    if (args->dbias != NULL) {
        args->dbias[channel] = sums.plain + (args->accumulate_dbias ? args->dbias[channel] : 0);
    }
}

/* A NaN would never leave the running statistics, and the gate cannot hold back a forward or an
 * accumulated step whose update is skipped later. */
DP_SHARED_MATH void dp_track_channel(const dp_running_statistics_args *args, int64_t channel,
                                     const dp_moments *slots) {
    double mean = 0;
    double squares = 0;
    double kept = 1 - args->momentum;
    dp_combine_moments(slots, args->slots, args->total, &mean, &squares);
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
