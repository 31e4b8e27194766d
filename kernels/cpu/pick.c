#include "runtime/backend/kernels/pick.h"

#include "kernels/cpu/loops.h"

static void pick_range(const void *context, int64_t begin, int64_t end) {
    const dp_pick_args *args = context;
    for (int64_t i = begin; i < end; i++) {
        memcpy((char *)args->to + i * args->row_bytes,
               (const char *)args->from + args->indices[i] * args->row_bytes,
               (size_t)args->row_bytes);
    }
}

dp_status dp_cpu_pick(const dp_queue *queue, const dp_pick_args *args) {
    int64_t words = dp_max(args->row_bytes / (int64_t)sizeof(float), 1);
    dp_share_loop(queue, args->rows, dp_row_grain(words), pick_range, args);
    return DP_OK;
}
