/* Each loop takes a run of channels at one pixel. The scratch holds the filters as [taps,
 * channels], and then each thread's sums for the parameters, as [taps + 1, channels] with the bias
 * last. */
#include "kernels/cpu/depthwise.h"

#include "kernels/cpu/product.h"
#include "kernels/cpu/runs.h"

typedef struct job {
    dp_conv2d_args args;
    const float *filters;
    float *sums;
    int64_t parts;
} job;

typedef struct place {
    int64_t image;
    int32_t row;
    int32_t column;
    int64_t channel;
    int64_t count; /* of channels */
} place;

static int64_t parts_of(const dp_conv2d_shape *shape) {
    return dp_fixed_parts((double)dp_conv2d_outputs(shape) * (double)dp_conv2d_depth(shape));
}

static int64_t part_floats(const dp_conv2d_shape *shape) {
    return dp_conv2d_weights(shape) + shape->out;
}

size_t dp_cpu_depthwise_scratch(const dp_conv2d_shape *shape) {
    return (size_t)((1 + parts_of(shape)) * part_floats(shape)) * sizeof(float);
}

static job start_job(const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    int64_t taps = dp_window_taps(shape->window);
    float *filters = args->scratch;
    for (int64_t i = 0; i < dp_conv2d_weights(shape); i++) {
        filters[i % taps * shape->in + i / taps] = dp_load(args->weight, shape->type, i);
    }
    return (job){*args, filters, filters + part_floats(shape), parts_of(shape)};
}

/* The position in x that a tap joins to one in y, or the reverse. Negative if there is none. */
DP_SHARED_MATH int32_t partner_of(dp_axis axis, bool from_y, int32_t position, int32_t tap) {
    if (from_y) {
        int32_t input = dp_tap_position(axis, position, tap);
        return dp_is_inside(axis, input) ? input : -1;
    }
    int32_t origin = position + axis.padding - tap * axis.dilation;
    return origin % axis.stride == 0 && origin / axis.stride < axis.out ? origin / axis.stride : -1;
}

DP_SHARED_MATH int64_t index_of(const dp_conv2d_shape *shape, bool in_y, place at) {
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    int64_t row = at.image * (in_y ? down.out : down.in) + at.row;
    return (row * (in_y ? across.out : across.in) + at.column) * shape->in + at.channel;
}

/* For each tap, adds the partner's values times `factors` to `sums`. One of those two is a table of
 * [taps, channels], and has a step to say so. */
DP_SHARED_MATH void add_taps(const dp_conv2d_shape *shape, bool from_y, place at,
                             const void *partners, const float *factors, int64_t factor_step,
                             float *sums, int64_t sum_step) {
    const dp_window window = shape->window;
    place other = at;
    for (int32_t down = 0; down < window.down.taps; down++) {
        other.row = partner_of(window.down, from_y, at.row, down);
        for (int32_t across = 0; other.row >= 0 && across < window.across.taps; across++) {
            other.column = partner_of(window.across, from_y, at.column, across);
            if (other.column < 0) {
                continue;
            }
            int64_t tap = (int64_t)down * window.across.taps + across;
            float values[DP_RUN];
            dp_load_run(partners, shape->type, index_of(shape, !from_y, other), at.count, values);
            for (int64_t i = 0; i < at.count; i++) {
                sums[tap * sum_step + i] += values[i] * factors[tap * factor_step + i];
            }
        }
    }
}

typedef enum product { Y, DX, PARAMETERS } product;

DP_SHARED_MATH void visit(product kind, const job *work, place at, float *part) {
    const dp_conv2d_args *args = &work->args;
    const dp_conv2d_shape *shape = &args->shape;
    const float *filters = work->filters + at.channel;
    int64_t own = index_of(shape, kind != DX, at);
    float values[DP_RUN] = {0};
    if (kind == Y) {
        if (args->bias != NULL) {
            dp_load_run(args->bias, DP_F32, at.channel, at.count, values);
        }
        add_taps(shape, true, at, args->x, filters, shape->in, values, 0);
        for (int64_t i = 0; args->relu && i < at.count; i++) {
            values[i] = values[i] < 0 ? 0 : values[i];
        }
        dp_store_run(args->y, shape->type, own, at.count, values);
    } else if (kind == DX) {
        if (args->accumulate_dx) {
            dp_load_run(args->dx, shape->type, own, at.count, values);
        }
        add_taps(shape, false, at, args->dy, filters, shape->in, values, 0);
        dp_store_run(args->dx, shape->type, own, at.count, values);
    } else {
        dp_load_run(args->dy, shape->type, own, at.count, values);
        if (args->dweight != NULL) {
            add_taps(shape, true, at, args->x, values, 0, part + at.channel, shape->in);
        }
        for (int64_t i = 0; i < at.count; i++) {
            part[dp_conv2d_weights(shape) + at.channel + i] += values[i];
        }
    }
}

DP_SHARED_MATH void visit_parts(product kind, const job work, int64_t begin, int64_t end) {
    const dp_conv2d_shape *shape = &work.args.shape;
    int32_t height = kind == DX ? shape->window.down.in : shape->window.down.out;
    int32_t width = kind == DX ? shape->window.across.in : shape->window.across.out;
    int64_t rows = shape->images * height;
    for (int64_t part = begin; part < end; part++) {
        for (int64_t row = rows * part / work.parts; row < rows * (part + 1) / work.parts; row++) {
            place at = {row / height, .row = (int32_t)(row % height)};
            for (; at.column < width; at.column++) {
                for (at.channel = 0; at.channel < shape->in; at.channel += DP_RUN) {
                    at.count = dp_min(DP_RUN, shape->in - at.channel);
                    visit(kind, &work, at, work.sums + part * part_floats(shape));
                }
            }
        }
    }
}

DP_VECTORISED static void find_y(const void *context, int64_t begin, int64_t end) {
    visit_parts(Y, *(const job *)context, begin, end);
}

DP_VECTORISED static void find_dx(const void *context, int64_t begin, int64_t end) {
    visit_parts(DX, *(const job *)context, begin, end);
}

DP_VECTORISED static void find_sums(const void *context, int64_t begin, int64_t end) {
    visit_parts(PARAMETERS, *(const job *)context, begin, end);
}

void dp_cpu_depthwise_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const job work = start_job(args);
    dp_share_loop(queue, work.parts, 1, find_y, &work);
}

static void add_parts(const job *work, int64_t place_in_part, bool accumulate, float *gradient) {
    float sum = 0;
    for (int64_t part = 0; part < work->parts; part++) {
        sum += work->sums[part * part_floats(&work->args.shape) + place_in_part];
    }
    *gradient = sum + (accumulate ? *gradient : 0);
}

void dp_cpu_depthwise_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    const job work = start_job(args);
    int64_t taps = dp_window_taps(shape->window);
    if (args->dweight != NULL || args->dbias != NULL) {
        memset(work.sums, 0, (size_t)(work.parts * part_floats(shape)) * sizeof(float));
        dp_share_loop(queue, work.parts, 1, find_sums, &work);
    }
    for (int64_t i = 0; args->dweight != NULL && i < dp_conv2d_weights(shape); i++) {
        add_parts(&work, i % taps * shape->in + i / taps, args->accumulate_dweight,
                  &args->dweight[i]);
    }
    for (int64_t i = 0; args->dbias != NULL && i < shape->out; i++) {
        add_parts(&work, taps * shape->in + i, args->accumulate_dbias, &args->dbias[i]);
    }
    if (args->dx != NULL) {
        dp_share_loop(queue, work.parts, 1, find_dx, &work);
    }
}
