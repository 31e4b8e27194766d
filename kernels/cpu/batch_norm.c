/* The input is taken as a matrix of [rows, channels * inner], whose columns each have one channel.
 * A part of the rows goes to each thread, which walks down a run of columns at a time. The scratch
 * holds each part's two sums for each channel, in double. The mask has a byte for each element, and
 * what another kernel has summed is always one part. */
#include "runtime/backend/kernels/batch_norm.h"

#include "kernels/cpu/runs.h"

/* Going down no more rows than this at once, a thread's next run of columns is still cached. */
enum { BAND_ROWS = 128 };

typedef enum pass { MEASURE, NORMALIZE, SUM, DIFFERENTIATE } pass;

/* A field at a time, so that the loops vectorise. */
typedef struct run_maps {
    float mean[DP_RUN];
    float scale[DP_RUN];
    float shift[DP_RUN];
} run_maps;

typedef struct run {
    int64_t count;
    int64_t channels[DP_RUN];
    run_maps own;
    run_maps residual;
    dp_channel_slope slopes[DP_RUN];
    double sums[2][DP_RUN];
} run;

typedef double pair[2];

DP_SHARED_MATH dp_channel_map map_at(const run_maps *maps, int64_t i) {
    return (dp_channel_map){maps->mean[i], maps->scale[i], maps->shift[i], 0};
}

DP_SHARED_MATH void set_map(run_maps *maps, int64_t i, dp_channel_map map) {
    maps->mean[i] = map.mean;
    maps->scale[i] = map.scale;
    maps->shift[i] = map.shift;
}

/* Sums in double, around a channel's first value, cancel no bits that fp32 would keep. */
DP_SHARED_MATH float pivot_of(const dp_batch_norm_args *args, int64_t channel) {
    return dp_load(args->x, args->type, channel * args->inner);
}

DP_SHARED_MATH void start_run(pass kind, const dp_batch_norm_args *args, int64_t first, run *own) {
    own->count = dp_min(DP_RUN, args->channels * args->inner - first);
    for (int64_t i = 0, channel = first / args->inner; i < own->count; i++) {
        channel += first + i == (channel + 1) * args->inner;
        own->channels[i] = channel;
        own->sums[0][i] = own->sums[1][i] = 0;
        set_map(&own->own, i,
                kind == MEASURE ? (dp_channel_map){.mean = pivot_of(args, channel)}
                                : args->maps[channel]);
        if (kind == NORMALIZE && args->residual_maps != NULL) {
            set_map(&own->residual, i, args->residual_maps[channel]);
        }
        if (kind == DIFFERENTIATE && args->dx != NULL) {
            own->slopes[i] = args->slopes[channel];
        }
    }
}

DP_SHARED_MATH void normalize(const dp_batch_norm_args *args, const run *own, int64_t at,
                              float *values) {
    for (int64_t i = 0; i < own->count; i++) {
        values[i] = dp_normalize(map_at(&own->own, i), values[i]);
    }
    if (args->residual != NULL) {
        float terms[DP_RUN];
        dp_load_run(args->residual, args->type, at, own->count, terms);
        for (int64_t i = 0; args->residual_maps != NULL && i < own->count; i++) {
            terms[i] = dp_normalize(map_at(&own->residual, i), terms[i]);
        }
        for (int64_t i = 0; i < own->count; i++) {
            values[i] += terms[i];
        }
    }
    for (int64_t i = 0; args->mask != NULL && i < own->count; i++) {
        args->mask[at + i] = dp_passes_relu(values[i]);
    }
    for (int64_t i = 0; args->relu && i < own->count; i++) {
        values[i] = dp_passes_relu(values[i]) ? values[i] : 0;
    }
    dp_store_run(args->y, args->type, at, own->count, values);
}

DP_SHARED_MATH void load_gradient(const dp_batch_norm_args *args, const run *own, int64_t at,
                                  const float *x, float *dy) {
    dp_load_run(args->dy, args->type, at, own->count, dy);
    for (int64_t i = 0; args->mask != NULL && i < own->count; i++) {
        dy[i] = args->mask[at + i] ? dy[i] : 0;
    }
    for (int64_t i = 0; args->mask == NULL && args->relu && i < own->count; i++) {
        dy[i] = dp_passes_relu(dp_normalize(map_at(&own->own, i), x[i])) ? dy[i] : 0;
    }
}

DP_SHARED_MATH void visit(pass kind, const dp_batch_norm_args *args, run *own, int64_t at) {
    float x[DP_RUN];
    float dy[DP_RUN];
    dp_load_run(args->x, args->type, at, own->count, x);
    if (kind == NORMALIZE) {
        normalize(args, own, at, x);
    } else if (kind != MEASURE) {
        load_gradient(args, own, at, x, dy);
    }
    for (int64_t i = 0; (kind == MEASURE || kind == SUM) && i < own->count; i++) {
        double distance = (double)x[i] - own->own.mean[i];
        double term = kind == MEASURE ? distance : dy[i];
        own->sums[0][i] += term;
        own->sums[1][i] += term * distance;
    }
    if (kind == DIFFERENTIATE && args->dresidual != NULL) {
        dp_store_run(args->dresidual, args->type, at, own->count, dy);
    }
    if (kind == DIFFERENTIATE && args->dx != NULL) {
        for (int64_t i = 0; i < own->count; i++) {
            dy[i] = dp_normalize_gradient(map_at(&own->own, i), own->slopes[i], x[i], dy[i]);
        }
        dp_store_run(args->dx, args->type, at, own->count, dy);
    }
}

typedef struct job {
    dp_batch_norm_args args;
    int64_t parts;
} job;

DP_SHARED_MATH void visit_part(pass kind, const job work, int64_t part) {
    const dp_batch_norm_args *args = &work.args;
    bool sums = kind == MEASURE || kind == SUM;
    pair *totals = sums ? (pair *)args->scratch + part * args->channels : NULL;
    int64_t columns = args->channels * args->inner;
    int64_t end = args->rows * (part + 1) / work.parts;
    if (sums) {
        memset(totals, 0, (size_t)args->channels * sizeof(pair));
    }
    for (int64_t band = args->rows * part / work.parts; band < end; band += BAND_ROWS) {
        for (int64_t first = 0; first < columns; first += DP_RUN) {
            run own;
            start_run(kind, args, first, &own);
            for (int64_t row = band; row < dp_min(end, band + BAND_ROWS); row++) {
                visit(kind, args, &own, row * columns + first);
            }
            for (int64_t i = 0; sums && i < own.count; i++) {
                totals[own.channels[i]][0] += own.sums[0][i];
                totals[own.channels[i]][1] += own.sums[1][i];
            }
        }
    }
}

#define DEFINE_PASS(name, kind)                                                                    \
    DP_VECTORISED static void name(const void *context, int64_t begin, int64_t end) {              \
        for (int64_t part = begin; part < end; part++) {                                           \
            visit_part(kind, *(const job *)context, part);                                         \
        }                                                                                          \
    }

DEFINE_PASS(measure_parts, MEASURE)
DEFINE_PASS(normalize_parts, NORMALIZE)
DEFINE_PASS(sum_parts, SUM)
DEFINE_PASS(differentiate_parts, DIFFERENTIATE)

/* The sums' bits depend on it, so it does not follow the number of threads. */
static int64_t parts_of(const dp_batch_norm_args *args) {
    enum { MOST_PARTS = 64 };
    int64_t worthwhile = args->rows / dp_row_grain(args->channels * args->inner);
    return dp_max(1, dp_min(MOST_PARTS, worthwhile));
}

static void run_pass(const dp_queue *queue, const dp_batch_norm_args *args, dp_range_body body) {
    const job work = {*args, parts_of(args)};
    dp_share_loop(queue, work.parts, 1, body, &work);
}

static void add_parts(const dp_batch_norm_args *args, int64_t channel, pair sums) {
    pair *totals = (pair *)args->scratch + channel;
    sums[0] = sums[1] = 0;
    for (int64_t left = parts_of(args), at = 0; left > 0; left--, at += args->channels) {
        sums[0] += totals[at][0];
        sums[1] += totals[at][1];
    }
}

size_t dp_cpu_batch_norm_scratch(const dp_queue *queue, const dp_batch_norm_args *args) {
    (void)queue;
    return (size_t)(parts_of(args) * args->channels) * sizeof(pair);
}

size_t dp_cpu_batch_norm_mask_bytes(const dp_queue *queue, const dp_batch_norm_args *args) {
    (void)queue;
    return (size_t)(args->rows * args->channels * args->inner);
}

dp_status dp_cpu_batch_norm_moments(const dp_queue *queue, const dp_batch_norm_args *args) {
    double count = (double)(args->rows * args->inner);
    if (args->parts != NULL) {
        memcpy(args->moments + args->replica * args->channels, args->parts,
               (size_t)args->channels * sizeof(dp_moments));
        return DP_OK;
    }
    run_pass(queue, args, measure_parts);
    for (int64_t channel = 0; channel < args->channels; channel++) {
        pair sums;
        add_parts(args, channel, sums);
        double shift = sums[0] / count;
        args->moments[args->replica * args->channels + channel] = dp_make_moments(
            (float)count, pivot_of(args, channel) + shift, (float)(sums[1] - sums[0] * shift));
    }
    return DP_OK;
}

dp_status dp_cpu_moments_terms(const dp_queue *queue, const dp_moments_terms_args *args) {
    (void)queue;
    for (int64_t channel = 0; channel < args->channels; channel++) {
        args->terms[channel] = dp_moments_term(args, channel);
    }
    return DP_OK;
}

dp_status dp_cpu_batch_norm_forward(const dp_queue *queue, const dp_batch_norm_args *args) {
    for (int64_t channel = 0; channel < args->channels; channel++) {
        dp_find_map(args, channel);
    }
    if (args->y != NULL) {
        run_pass(queue, args, normalize_parts);
    }
    return DP_OK;
}

static dp_gradient_sums own_sums(const dp_batch_norm_args *args, int64_t channel) {
    if (args->parts != NULL) {
        return ((const dp_gradient_sums *)args->parts)[channel];
    }
    pair sums;
    add_parts(args, channel, sums);
    return (dp_gradient_sums){(float)sums[0], (float)sums[1]};
}

dp_status dp_cpu_batch_norm_sums(const dp_queue *queue, const dp_batch_norm_args *args) {
    if (args->parts == NULL) {
        run_pass(queue, args, sum_parts);
    }
    for (int64_t channel = 0; channel < args->channels; channel++) {
        args->sums[channel] = own_sums(args, channel);
    }
    return DP_OK;
}

dp_status dp_cpu_batch_norm_backward(const dp_queue *queue, const dp_batch_norm_args *args) {
    bool sums_here = args->sums == NULL && dp_batch_norm_needs_sums(args);
    if (sums_here && args->parts == NULL) {
        run_pass(queue, args, sum_parts);
    }
    for (int64_t channel = 0; channel < args->channels; channel++) {
        if (args->sums != NULL) {
            dp_use_sums(args, channel, args->sums[channel]);
        } else {
            dp_use_sums(args, channel, sums_here ? own_sums(args, channel) : (dp_gradient_sums){0});
        }
    }
    if (args->dx != NULL || args->dresidual != NULL) {
        run_pass(queue, args, differentiate_parts);
    }
    return DP_OK;
}

dp_status dp_cpu_track_statistics(const dp_queue *queue, const dp_running_statistics_args *args) {
    (void)queue;
    for (int64_t channel = 0; args->progress->open && channel < args->channels; channel++) {
        dp_track_channel(args, channel);
    }
    return DP_OK;
}
