#include "runtime/backend/kernels/multiply.h"

#include "kernels/cpu/loops.h"

DP_VECTORISED static void multiply_range(const void *context, int64_t begin, int64_t end) {
    const dp_multiply_args args = *(const dp_multiply_args *)context;
    for (int64_t start = begin - begin % args.period; start < end; start += args.period) {
        int64_t stop = dp_min(end, start + args.period);
        for (int64_t i = dp_max(begin, start); i < stop; i++) {
            float product = dp_load(args.a, args.type, i) * dp_load(args.b, args.type, i - start);
            dp_store(args.product, args.product_type, i, product);
        }
    }
}

dp_status dp_cpu_multiply_elements(const dp_queue *queue, const dp_multiply_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, multiply_range, args);
    return DP_OK;
}
