#include "runtime/backend/kernels/reduction.h"

#include "kernels/cpu/loops.h"

static float reduce_one(const dp_reduction_args *args, int64_t start) {
    const dp_walk *terms = &args->terms;
    int64_t run = terms->sizes[terms->rank - 1];
    int64_t stride = terms->strides[terms->rank - 1];
    double sum = 0;
    float extreme = dp_reduction_start(args->function);
    for (int64_t first = 0; first < terms->count; first += run) {
        int64_t offset = start + dp_walk_offset(terms, first);
        for (int64_t i = 0; i < run; i++) {
            float term = dp_load(args->x, args->type, offset + i * stride);
            if (dp_reduction_adds(args->function)) {
                sum += term;
            } else {
                extreme = dp_combine_terms(args->function, extreme, term);
            }
        }
    }
    sum /= args->function == DP_REDUCE_MEAN ? (double)terms->count : 1;
    return dp_reduction_adds(args->function) ? (float)sum : extreme;
}

static void reduce_range(const void *context, int64_t begin, int64_t end) {
    const dp_reduction_args *args = context;
    for (int64_t i = begin; i < end; i++) {
        args->y[i] = reduce_one(args, dp_walk_offset(&args->results, i));
    }
}

dp_status dp_cpu_reduction(const dp_queue *queue, const dp_reduction_args *args) {
    dp_share_loop(queue, args->results.count, dp_row_grain(args->terms.count), reduce_range, args);
    return DP_OK;
}
