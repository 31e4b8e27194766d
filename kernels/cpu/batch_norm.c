/* Threads share out the channels, so a replica fills its first slot and leaves the rest empty. */
#include "runtime/backend/kernels/batch_norm.h"

#include "kernels/cpu/loops.h"

/* Declares `start`, the index of the channel's first element in each row. */
#define FOR_EACH_RUN(start, args, channel)                                                         \
    for (int64_t start = (channel) * (args).inner;                                                 \
         (start) < (args).rows * (args).channels * (args).inner;                                   \
         (start) += (args).channels * (args).inner)

static dp_status share_channels(const dp_queue *queue, dp_range_body body,
                                const dp_batch_norm_args *args) {
    dp_share_loop(queue, args->channels, dp_row_grain(args->rows * args->inner), body, args);
    return DP_OK;
}

/* Sums in double, around the channel's first value, cancel no bits that fp32 would keep. */
DP_VECTORISED static void measure_channels(const void *context, int64_t begin, int64_t end) {
    const dp_batch_norm_args args = *(const dp_batch_norm_args *)context;
    double count = (double)(args.rows * args.inner);
    for (int64_t channel = begin; channel < end; channel++) {
        double origin = dp_load(args.x, args.type, channel * args.inner);
        double sum = 0;
        double squares = 0;
        FOR_EACH_RUN (start, args, channel) {
#pragma omp simd reduction(+ : sum, squares)
            for (int64_t i = start; i < start + args.inner; i++) {
                double distance = dp_load(args.x, args.type, i) - origin;
                sum += distance;
                squares += distance * distance;
            }
        }
        dp_moments *own = args.moments + channel * args.slots + args.first_slot;
        memset(own, 0, (size_t)args.parts * sizeof *own);
        *own = (dp_moments){(float)count, (float)(origin + sum / count),
                            (float)(squares - sum * sum / count)};
    }
}

dp_status dp_cpu_batch_norm_moments(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, measure_channels, args);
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

DP_VECTORISED static void normalize_channels(const void *context, int64_t begin, int64_t end) {
    const dp_batch_norm_args args = *(const dp_batch_norm_args *)context;
    for (int64_t channel = begin; channel < end; channel++) {
        args.saved[channel] = statistics_of(context, channel);
        const dp_channel_map map = dp_channel_map_of(&args, channel, args.saved[channel]);
        FOR_EACH_RUN (start, args, channel) {
            for (int64_t i = start; i < start + args.inner; i++) {
                float x = dp_load(args.x, args.type, i);
                dp_store(args.y, args.type, i, dp_normalize(map, args.relu, x));
            }
        }
    }
}

dp_status dp_cpu_batch_norm_forward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, normalize_channels, args);
}

DP_VECTORISED static void sum_channels(const void *context, int64_t begin, int64_t end) {
    const dp_batch_norm_args args = *(const dp_batch_norm_args *)context;
    for (int64_t channel = begin; channel < end; channel++) {
        const dp_channel_map map = dp_channel_map_of(&args, channel, args.saved[channel]);
        double plain = 0;
        double centered = 0;
        FOR_EACH_RUN (start, args, channel) {
#pragma omp simd reduction(+ : plain, centered)
            for (int64_t i = start; i < start + args.inner; i++) {
                float x = dp_load(args.x, args.type, i);
                float dy = dp_before_relu(map, args.relu, x, dp_load(args.dy, args.type, i));
                plain += dy;
                centered += dy * (x - map.mean);
            }
        }
        dp_gradient_sums *own = args.sums + channel * args.slots + args.first_slot;
        memset(own, 0, (size_t)args.parts * sizeof *own);
        *own = (dp_gradient_sums){(float)plain, (float)centered};
    }
}

dp_status dp_cpu_batch_norm_sums(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, sum_channels, args);
}

static dp_gradient_sums whole_sums(const dp_gradient_sums *slots, int32_t count) {
    dp_gradient_sums whole = {0, 0};
    for (int32_t i = 0; i < count; i++) {
        whole.plain += slots[i].plain;
        whole.centered += slots[i].centered;
    }
    return whole;
}

DP_VECTORISED static void backward_channels(const void *context, int64_t begin, int64_t end) {
    const dp_batch_norm_args args = *(const dp_batch_norm_args *)context;
    for (int64_t channel = begin; channel < end; channel++) {
        if (args.sums != NULL) {
            dp_store_affine_gradients(&args, channel,
                                      args.sums[channel * args.slots + args.first_slot]);
        }
        if (args.dx == NULL) {
            continue;
        }
        dp_channel_map map = dp_channel_map_of(&args, channel, args.saved[channel]);
        if (args.moments != NULL && args.sums != NULL) {
            dp_follow_statistics(&map, args.saved[channel],
                                 whole_sums(args.sums + channel * args.slots, args.slots),
                                 args.total);
        }
        FOR_EACH_RUN (start, args, channel) {
            for (int64_t i = start; i < start + args.inner; i++) {
                float x = dp_load(args.x, args.type, i);
                float dy = dp_load(args.dy, args.type, i);
                dp_store(args.dx, args.type, i, dp_normalize_gradient(map, args.relu, x, dy));
            }
        }
    }
}

dp_status dp_cpu_batch_norm_backward(const dp_queue *queue, const dp_batch_norm_args *args) {
    return share_channels(queue, backward_channels, args);
}

dp_status dp_cpu_track_statistics(const dp_queue *queue, const dp_running_statistics_args *args) {
    (void)queue;
    for (int64_t channel = 0; args->progress->open && channel < args->channels; channel++) {
        dp_track_channel(args, channel);
    }
    return DP_OK;
}
