/* Threads share out the channels, so a replica fills its first slot and leaves the rest empty. They
 * take a tile of channels row by row, which reads whole cache lines even when `inner` is 1. */
#include "runtime/backend/kernels/batch_norm.h"

#include "kernels/cpu/loops.h"

enum { TILE = 64, LANES = 16 };

typedef enum pass { MEASURE, NORMALIZE, SUM, DIFFERENTIATE } pass;

typedef struct tile {
    int64_t first_channel;
    int64_t width;
    dp_channel_map maps[TILE];
    double sums[2][TILE];
} tile;

/* The passes that sum add to `first` and `second`. */
DP_SHARED_MATH void visit(pass kind, const dp_batch_norm_args *args, const dp_channel_map *map,
                          int64_t i, double *first, double *second) {
    float x = dp_load(args->x, args->type, i);
    float dy = kind == SUM || kind == DIFFERENTIATE ? dp_load(args->dy, args->type, i) : 0;
    if (kind == MEASURE) {
        double distance = (double)x - map->mean;
        *first += distance;
        *second += distance * distance;
    } else if (kind == NORMALIZE) {
        dp_store(args->y, args->type, i, dp_normalize(*map, args->relu, x));
    } else if (kind == SUM) {
        dy = dp_before_relu(*map, args->relu, x, dy);
        *first += dy;
        *second += dy * (x - map->mean);
    } else {
        dp_store(args->dx, args->type, i, dp_normalize_gradient(*map, args->relu, x, dy));
    }
}

/* Sums are kept in lanes, so that the loop can be vectorised with their order fixed. */
DP_SHARED_MATH void visit_run(pass kind, const dp_batch_norm_args *args, dp_channel_map map,
                              int64_t start, double *first, double *second) {
    double sums[2][LANES] = {{0}};
    int64_t done = 0;
    for (; done + LANES <= args->inner; done += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            visit(kind, args, &map, start + done + lane, &sums[0][lane], &sums[1][lane]);
        }
    }
    for (; done < args->inner; done++) {
        visit(kind, args, &map, start + done, first, second);
    }
    for (int lane = 0; (kind == MEASURE || kind == SUM) && lane < LANES; lane++) {
        *first += sums[0][lane];
        *second += sums[1][lane];
    }
}

DP_SHARED_MATH void visit_rows(pass kind, const dp_batch_norm_args args, tile *part) {
    for (int64_t row = 0; row < args.rows; row++) {
        int64_t start = (row * args.channels + part->first_channel) * args.inner;
        for (int64_t i = 0; i < part->width; i++) {
            if (args.inner == 1) {
                visit(kind, &args, &part->maps[i], start + i, &part->sums[0][i], &part->sums[1][i]);
            } else {
                visit_run(kind, &args, part->maps[i], start + i * args.inner, &part->sums[0][i],
                          &part->sums[1][i]);
            }
        }
    }
}

/* Each type gets loops of its own, with no test of it inside. */
DP_SHARED_MATH void visit_tile(pass kind, dp_batch_norm_args args, tile *part) {
    if (args.type == DP_F32) {
        visit_rows(kind, args, part);
    } else {
        args.type = DP_BF16;
        visit_rows(kind, args, part);
    }
}

static void *own_slots(const dp_batch_norm_args *args, void *slots, size_t size, int64_t channel) {
    char *own = (char *)slots + (size_t)(channel * args->slots + args->first_slot) * size;
    return memset(own, 0, (size_t)args->parts * size);
}

/* Sums in double, around the channel's first value, cancel no bits that fp32 would keep. */
DP_VECTORISED static void measure(const dp_batch_norm_args *args, tile *part) {
    for (int64_t i = 0; i < part->width; i++) {
        part->maps[i].mean = dp_load(args->x, args->type, (part->first_channel + i) * args->inner);
    }
    visit_tile(MEASURE, *args, part);
    double count = (double)(args->rows * args->inner);
    for (int64_t i = 0; i < part->width; i++) {
        double shift = part->sums[0][i] / count;
        dp_moments *own = own_slots(args, args->moments, sizeof *own, part->first_channel + i);
        *own = dp_make_moments((float)count, part->maps[i].mean + shift,
                               (float)(part->sums[1][i] - part->sums[0][i] * shift));
    }
}

static dp_statistics statistics_of(const dp_batch_norm_args *args, int64_t channel) {
    if (args->moments == NULL) {
        return dp_statistics_of(args->running_mean[channel], args->running_variance[channel],
                                args->epsilon);
    }
    double mean = 0;
    double squares = 0;
    dp_combine_moments(args->moments + channel * args->slots, args->slots, args->total, &mean,
                       &squares);
    return dp_statistics_of((float)mean, (float)(squares / (double)args->total), args->epsilon);
}

static void find_maps(const dp_batch_norm_args *args, tile *part) {
    for (int64_t i = 0; i < part->width; i++) {
        int64_t channel = part->first_channel + i;
        part->maps[i] = dp_channel_map_of(args, channel, args->saved[channel]);
    }
}

DP_VECTORISED static void normalize(const dp_batch_norm_args *args, tile *part) {
    for (int64_t i = 0; i < part->width; i++) {
        args->saved[part->first_channel + i] = statistics_of(args, part->first_channel + i);
    }
    find_maps(args, part);
    visit_tile(NORMALIZE, *args, part);
}

DP_VECTORISED static void sum_gradients(const dp_batch_norm_args *args, tile *part) {
    find_maps(args, part);
    visit_tile(SUM, *args, part);
    for (int64_t i = 0; i < part->width; i++) {
        dp_gradient_sums *own = own_slots(args, args->sums, sizeof *own, part->first_channel + i);
        *own = (dp_gradient_sums){(float)part->sums[0][i], (float)part->sums[1][i]};
    }
}

static dp_gradient_sums whole_sums(const dp_gradient_sums *slots, int32_t count) {
    dp_gradient_sums whole = {0, 0};
    for (int32_t i = 0; i < count; i++) {
        whole.plain += slots[i].plain;
        whole.centered += slots[i].centered;
    }
    return whole;
}

DP_VECTORISED static void differentiate(const dp_batch_norm_args *args, tile *part) {
    find_maps(args, part);
    for (int64_t i = 0; args->sums != NULL && i < part->width; i++) {
        int64_t channel = part->first_channel + i;
        const dp_gradient_sums *slots = args->sums + channel * args->slots;
        dp_store_affine_gradients(args, channel, slots[args->first_slot]);
        if (args->dx != NULL && args->moments != NULL) {
            dp_follow_statistics(&part->maps[i], args->saved[channel],
                                 whole_sums(slots, args->slots), args->total);
        }
    }
    if (args->dx != NULL) {
        visit_tile(DIFFERENTIATE, *args, part);
    }
}

typedef struct job {
    const dp_batch_norm_args *args;
    void (*work)(const dp_batch_norm_args *args, tile *part);
} job;

static void work_on_tiles(const void *context, int64_t begin, int64_t end) {
    const job *given = context;
    for (int64_t channel = begin; channel < end; channel += TILE) {
        tile part = {.first_channel = channel, .width = dp_min(TILE, end - channel)};
        given->work(given->args, &part);
    }
}

static dp_status share_channels(const dp_queue *queue, job given) {
    const dp_batch_norm_args *args = given.args;
    dp_share_loop(queue, args->channels, dp_row_grain(args->rows * args->inner), work_on_tiles,
                  &given);
    return DP_OK;
}

dp_status dp_cpu_batch_norm_moments(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, (job){args, measure});
}

dp_status dp_cpu_batch_norm_forward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, (job){args, normalize});
}

dp_status dp_cpu_batch_norm_sums(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, (job){args, sum_gradients});
}

dp_status dp_cpu_batch_norm_backward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, (job){args, differentiate});
}

dp_status dp_cpu_track_statistics(const dp_queue *queue, const dp_running_statistics_args *args) {
    (void)queue;
    for (int64_t channel = 0; args->progress->open && channel < args->channels; channel++) {
        dp_track_channel(args, channel, args->moments + channel * args->slots);
    }
    return DP_OK;
}
