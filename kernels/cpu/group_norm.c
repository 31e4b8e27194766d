#include "runtime/backend/kernels/group_norm.h"

#include "kernels/cpu/runs.h"

typedef struct job {
    const dp_group_norm_args *args;
    dp_group_workspace space;
    bool backward;
} job;

/* Neighbouring channels of one image: what a thread takes at a time. */
typedef struct run {
    int64_t image;
    int64_t channel;
    int64_t count;
    int64_t first; /* element, in the image's first pixel */
} run;

static int64_t runs_in_image(const dp_group_norm_args *args) {
    return dp_divide_up(args->channels, DP_RUN);
}

static run run_at(const dp_group_norm_args *args, int64_t index) {
    int64_t image = index / runs_in_image(args);
    int64_t channel = index % runs_in_image(args) * DP_RUN;
    return (run){image, channel, dp_min(DP_RUN, args->channels - channel),
                 image * args->pixels * args->channels + channel};
}

static int64_t group_of(const dp_group_norm_args *args, run own, int64_t i) {
    return own.image * args->groups + (own.channel + i) / dp_group_width(args);
}

DP_VECTORISED static void sum_runs(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    const dp_group_norm_args *args = work->args;
    for (int64_t index = begin; index < end; index++) {
        const run own = run_at(args, index);
        float mean[DP_RUN], x[DP_RUN], term[DP_RUN];
        double plain[DP_RUN] = {0};
        double product[DP_RUN] = {0};
        for (int64_t i = 0; i < own.count; i++) {
            mean[i] = work->backward ? args->saved[group_of(args, own, i)].mean : 0;
        }
        for (int64_t pixel = 0; pixel < args->pixels; pixel++) {
            int64_t first = own.first + pixel * args->channels;
            dp_load_run(args->x, args->type, first, own.count, x);
            dp_load_run(work->backward ? args->dy : args->x, args->type, first, own.count, term);
            for (int64_t i = 0; i < own.count; i++) {
                plain[i] += term[i];
                product[i] += (double)term[i] * (x[i] - mean[i]);
            }
        }
        dp_sum_pair *sums = work->space.sums + own.image * args->channels + own.channel;
        for (int64_t i = 0; i < own.count; i++) {
            sums[i] = (dp_sum_pair){plain[i], product[i]};
        }
    }
}

static void finish_groups(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    const dp_group_norm_args *args = work->args;
    int64_t width = dp_group_width(args);
    for (int64_t group = begin; group < end; group++) {
        dp_sum_pair total = {0, 0};
        for (int64_t i = group * width; i < (group + 1) * width; i++) {
            dp_sum_pair sums = work->space.sums[i];
            if (work->backward) {
                sums = dp_finish_channel(args, &work->space, group, i % args->channels, sums);
            }
            total.plain += sums.plain;
            total.product += sums.product;
        }
        dp_finish_group(args, &work->space, work->backward, group, total);
    }
}

DP_VECTORISED static void normalize_runs(const void *context, int64_t begin, int64_t end) {
    const dp_group_norm_args *args = ((const job *)context)->args;
    bool relu = args->relu;
    for (int64_t index = begin; index < end; index++) {
        const run own = run_at(args, index);
        float mean[DP_RUN], scale[DP_RUN], bias[DP_RUN], values[DP_RUN];
        for (int64_t i = 0; i < own.count; i++) {
            const dp_statistics statistics = args->saved[group_of(args, own, i)];
            mean[i] = statistics.mean;
            scale[i] = statistics.inverse_deviation * dp_group_weight(args, own.channel + i);
            bias[i] = args->bias != NULL ? args->bias[own.channel + i] : 0;
        }
        for (int64_t pixel = 0; pixel < args->pixels; pixel++) {
            int64_t first = own.first + pixel * args->channels;
            dp_load_run(args->x, args->type, first, own.count, values);
            for (int64_t i = 0; i < own.count; i++) {
                float y = (values[i] - mean[i]) * scale[i] + bias[i];
                values[i] = relu && y <= 0 ? 0 : y;
            }
            dp_store_run(args->y, args->type, first, own.count, values);
        }
    }
}

DP_VECTORISED static void differentiate_runs(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    const dp_group_norm_args *args = work->args;
    for (int64_t index = begin; index < end; index++) {
        const run own = run_at(args, index);
        float mean[DP_RUN], scale[DP_RUN], slope[DP_RUN], offset[DP_RUN], x[DP_RUN], dy[DP_RUN];
        for (int64_t i = 0; i < own.count; i++) {
            int64_t group = group_of(args, own, i);
            mean[i] = args->saved[group].mean;
            scale[i] =
                args->saved[group].inverse_deviation * dp_group_weight(args, own.channel + i);
            slope[i] = work->space.slopes[group].slope;
            offset[i] = work->space.slopes[group].offset;
        }
        for (int64_t pixel = 0; pixel < args->pixels; pixel++) {
            int64_t first = own.first + pixel * args->channels;
            dp_load_run(args->x, args->type, first, own.count, x);
            dp_load_run(args->dy, args->type, first, own.count, dy);
            for (int64_t i = 0; i < own.count; i++) {
                dy[i] = dy[i] * scale[i] - (x[i] - mean[i]) * slope[i] - offset[i];
            }
            dp_store_run(args->dx, args->type, first, own.count, dy);
        }
    }
}

static void share_runs(const dp_queue *queue, const job *work, dp_range_body body) {
    const dp_group_norm_args *args = work->args;
    dp_share_loop(queue, args->images * runs_in_image(args),
                  dp_row_grain(args->pixels * dp_min(args->channels, DP_RUN)), body, work);
}

static job take_sums(const dp_queue *queue, const dp_group_norm_args *args, bool backward) {
    const job work = {args, dp_group_workspace_of(args, 1), backward};
    share_runs(queue, &work, sum_runs);
    dp_share_loop(queue, args->images * args->groups, dp_row_grain(dp_group_width(args)),
                  finish_groups, &work);
    return work;
}

size_t dp_cpu_group_norm_scratch(const dp_queue *queue, const dp_group_norm_args *args) {
    (void)queue;
    return dp_group_workspace_bytes(args, 1);
}

dp_status dp_cpu_group_norm_forward(const dp_queue *queue, const dp_group_norm_args *args) {
    const job work = take_sums(queue, args, false);
    share_runs(queue, &work, normalize_runs);
    return DP_OK;
}

dp_status dp_cpu_group_norm_backward(const dp_queue *queue, const dp_group_norm_args *args) {
    const job work = take_sums(queue, args, true);
    const dp_column_sums results[] = {args->dweight, args->dbias};
    for (int64_t i = 0; i < 2; i++) {
        const dp_sum_rows_args shares = {
            DP_F32,          work.space.shares + i * args->images * args->channels,
            args->images,    args->channels,
            results[i].sums, .accumulate = results[i].accumulate};
        DP_TRY(shares.sums != NULL ? dp_cpu_sum_rows(queue, &shares) : DP_OK);
    }
    if (args->dx != NULL) {
        share_runs(queue, &work, differentiate_runs);
    }
    return DP_OK;
}
