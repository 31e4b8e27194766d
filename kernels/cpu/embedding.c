#include "runtime/backend/kernels/embedding.h"

#include "kernels/cpu/loops.h"

static void look_up(const void *context, int64_t begin, int64_t end) {
    const dp_embedding_args *args = context;
    size_t bytes = (size_t)args->features * dp_dtype_size(args->type);
    for (int64_t i = begin; i < end; i++) {
        int64_t index = args->indices[i];
        char *row = (char *)args->y + (size_t)i * bytes;
        if (dp_entry_exists(args, index)) {
            memcpy(row, (const char *)args->table + (size_t)index * bytes, bytes);
        } else {
            memset(row, 0, bytes);
            dp_report_index(args, index);
        }
    }
}

dp_status dp_cpu_embedding_forward(const dp_queue *queue, const dp_embedding_args *args) {
    dp_share_loop(queue, args->count, dp_row_grain(args->features), look_up, args);
    return DP_OK;
}

size_t dp_cpu_embedding_scratch(const dp_queue *queue, const dp_embedding_args *args) {
    (void)queue;
    (void)args;
    return 0;
}

/* A thread owns some of the entries, and reads every index to find their uses. */
DP_VECTORISED static void add_to_entries(const void *context, int64_t begin, int64_t end) {
    const dp_embedding_args args = *(const dp_embedding_args *)context;
    for (int64_t i = 0; i < args.count; i++) {
        int64_t index = args.indices[i];
        if (index < begin || index >= end || index == args.padding) {
            continue;
        }
        float *sums = args.dtable + index * args.features;
        for (int64_t feature = 0; feature < args.features; feature++) {
            sums[feature] += dp_load(args.dy, args.type, i * args.features + feature);
        }
    }
}

dp_status dp_cpu_embedding_backward(const dp_queue *queue, const dp_embedding_args *args) {
    int64_t grain = dp_divide_up(args->entries * DP_GRAIN, args->count * args->features);
    dp_share_loop(queue, args->entries, grain, add_to_entries, args);
    return DP_OK;
}
