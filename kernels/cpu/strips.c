/* Convolution as products with unfolded patches. The batch is cut into a fixed number of parts,
 * whatever the threads. A part works through its rows in strips that fit the cache, and keeps its
 * own sums for the parameters, which are added in order at the end. */
#include "kernels/cpu/strips.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/unfold.h"
#include "runtime/backend/kernels/sum.h"

enum { STRIP_PIXELS = 256 }; /* enough to repay packing the weights */

/* The offsets of the scratch's arrays, in floats. */
typedef struct layout {
    int64_t parts;
    int64_t strip_rows;
    int64_t patch_floats; /* of one part */
    int64_t result_floats;
    int64_t patches;
    int64_t results;
    int64_t weight;
    int64_t dweights;
    int64_t dbiases;
    int64_t dx;
    int64_t end;
} layout;

static int64_t aligned(int64_t floats) {
    return (int64_t)(dp_align((size_t)floats * sizeof(float)) / sizeof(float));
}

static layout lay_out(const dp_conv2d_shape *shape) {
    int64_t rows = shape->images * shape->window.down.out;
    double work = (double)dp_conv2d_outputs(shape) * (double)dp_conv2d_depth(shape);
    bool widens = shape->type != DP_F32;
    int64_t strips = dp_divide_up(rows * shape->window.across.out, STRIP_PIXELS);
    layout at = {.parts = dp_min(dp_fixed_parts(work), dp_min(rows, strips))};
    at.strip_rows = dp_min(rows, dp_divide_up(STRIP_PIXELS, shape->window.across.out));
    int64_t pixels = at.strip_rows * shape->window.across.out;
    at.patch_floats = aligned(dp_conv2d_depth(shape) * pixels);
    at.result_floats = aligned(shape->out / shape->groups * pixels);
    at.results = at.patches + at.parts * at.patch_floats;
    at.weight = at.results + at.parts * at.result_floats;
    at.dweights = at.weight + (widens ? aligned(dp_conv2d_weights(shape)) : 0);
    at.dbiases = at.dweights + aligned(at.parts * dp_conv2d_weights(shape));
    at.dx = at.dbiases + aligned(at.parts * shape->out);
    at.end = at.dx + (widens ? dp_conv2d_inputs(shape) : 0);
    return at;
}

size_t dp_cpu_strips_scratch(const dp_conv2d_args *args) {
    layout at = lay_out(&args->shape);
    return (size_t)(args->wants_dx ? at.end : at.dx) * sizeof(float);
}

typedef struct job job;
struct job {
    const dp_conv2d_args *args;
    layout at;
    float *scratch;
    const float *weight;
    float *dx;
    int64_t unit; /* rows that stay in one part */
    void (*visit)(const job *work, int64_t part, dp_strip strip);
};

static job start_job(const dp_queue *queue, const dp_conv2d_args *args) {
    job work = {args, lay_out(&args->shape), args->scratch, args->weight, .unit = 1};
    if (args->shape.type != DP_F32) {
        float *widened = work.scratch + work.at.weight;
        dp_cpu_widen(queue, args->weight, widened, dp_conv2d_weights(&args->shape));
        work.weight = widened;
    }
    return work;
}

static void visit_parts(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    const dp_conv2d_shape *shape = &work->args->shape;
    int64_t units = shape->images * shape->window.down.out / work->unit;
    for (int64_t part = begin; part < end; part++) {
        int64_t last = units * (part + 1) / work->at.parts * work->unit;
        for (int64_t row = units * part / work->at.parts * work->unit; row < last;
             row += work->at.strip_rows) {
            for (int32_t group = 0; group < shape->groups; group++) {
                work->visit(work, part,
                            (dp_strip){row, dp_min(work->at.strip_rows, last - row), group});
            }
        }
    }
}

/* A strip's matrices: results [pixels, channels] = patches [pixels, depth] · weightᵀ. */
typedef struct matrices {
    int64_t channels;
    int64_t depth;
    int64_t pixels;
    const float *weight;
    float *patches;
    float *results;
} matrices;

static matrices matrices_of(const job *work, int64_t part, dp_strip strip) {
    const dp_conv2d_shape *shape = &work->args->shape;
    matrices made = {shape->out / shape->groups, dp_conv2d_depth(shape),
                     .pixels = strip.rows * shape->window.across.out};
    made.weight = work->weight + strip.group * made.channels * made.depth;
    made.patches = work->scratch + work->at.patches + part * work->at.patch_floats;
    made.results = work->scratch + work->at.results + part * work->at.result_floats;
    return made;
}

static void multiply(dp_cpu_product product) {
    dp_cpu_multiply_tile(&product, (dp_tile){0, product.m, 0, product.n});
}

static void forward_strip(const job *work, int64_t part, dp_strip strip) {
    const matrices own = matrices_of(work, part, strip);
    dp_unfold_patches(work->args, strip, own.patches);
    multiply((dp_cpu_product){own.pixels, own.channels, own.depth, own.patches, own.weight,
                              own.results, .b_transposed = true});
    dp_scatter_results(work->args, strip, own.results);
}

void dp_cpu_strips_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    job work = start_job(queue, args);
    work.visit = forward_strip;
    dp_share_loop(queue, work.at.parts, 1, visit_parts, &work);
}

DP_VECTORISED static void add_channel_sums(const matrices *own, float *sums) {
    for (int64_t pixel = 0; pixel < own->pixels; pixel++) {
        for (int64_t i = 0; i < own->channels; i++) {
            sums[i] += own->results[pixel * own->channels + i];
        }
    }
}

static void backward_strip(const job *work, int64_t part, dp_strip strip) {
    const dp_conv2d_args *args = work->args;
    const matrices own = matrices_of(work, part, strip);
    int64_t line = part * args->shape.out + strip.group * own.channels;
    dp_gather_results(args, strip, own.results);
    if (args->dbias != NULL) {
        add_channel_sums(&own, work->scratch + work->at.dbiases + line);
    }
    if (args->dweight != NULL) {
        dp_unfold_patches(args, strip, own.patches);
        multiply((dp_cpu_product){own.channels, own.depth, own.pixels, own.results, own.patches,
                                  work->scratch + work->at.dweights + line * own.depth,
                                  .a_transposed = true, .accumulate = true});
    }
    if (args->dx != NULL) {
        multiply((dp_cpu_product){own.pixels, own.depth, own.channels, own.results, own.weight,
                                  .c = own.patches});
        dp_fold_patches(&args->shape, strip, own.patches, work->dx);
    }
}

static void clear_floats(const void *context, int64_t begin, int64_t end) {
    memset(*(float *const *)context + begin, 0, (size_t)(end - begin) * sizeof(float));
}

static void clear(const dp_queue *queue, float *floats, int64_t count) {
    dp_share_loop(queue, count, DP_GRAIN, clear_floats, (const void *)&floats);
}

DP_VECTORISED static void round_dx(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    const dp_conv2d_args args = *work->args;
    for (int64_t i = begin; i < end; i++) {
        float before = args.accumulate_dx ? dp_load(args.dx, DP_BF16, i) : 0;
        dp_store(args.dx, DP_BF16, i, before + work->dx[i]);
    }
}

static void add_parts(const dp_queue *queue, const job *work, int64_t offset, int64_t count,
                      float *sums, bool accumulate) {
    if (sums != NULL) {
        dp_sum_rows_args parts = {DP_F32, work->scratch + offset, work->at.parts, count,
                                  .accumulate = accumulate};
        parts.sums = sums;
        dp_cpu_sum_rows(queue, &parts);
    }
}

void dp_cpu_strips_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    job work = start_job(queue, args);
    work.visit = backward_strip;
    if (args->dx != NULL) {
        /* Neighbouring rows add to the same inputs, so an image stays with one thread. */
        work.unit = shape->window.down.out;
        work.dx = shape->type == DP_F32 ? args->dx : work.scratch + work.at.dx;
        if (work.dx != args->dx || !args->accumulate_dx) {
            clear(queue, work.dx, dp_conv2d_inputs(shape));
        }
    }
    clear(queue, work.scratch + work.at.dweights, work.at.dx - work.at.dweights);
    dp_share_loop(queue, work.at.parts, 1, visit_parts, &work);
    if (args->dx != NULL && shape->type != DP_F32) {
        dp_share_loop(queue, dp_conv2d_inputs(shape), DP_GRAIN, round_dx, &work);
    }
    add_parts(queue, &work, work.at.dweights, dp_conv2d_weights(shape), args->dweight,
              args->accumulate_dweight);
    add_parts(queue, &work, work.at.dbiases, shape->out, args->dbias, args->accumulate_dbias);
}
