#include "runtime/backend/kernels/matmul.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/product.h"
#include "runtime/backend/kernels/convert.h"

static dp_cpu_product product_at(const dp_matmul_args *args, int64_t i) {
    return (dp_cpu_product){.m = args->m,
                            .n = args->n,
                            .k = args->k,
                            .a = (const float *)args->a + i * args->m * args->k,
                            .b = (const float *)args->b + i * args->k * args->n,
                            .c = (float *)args->c + i * args->m * args->n,
                            .a_transposed = args->a_transposed,
                            .b_transposed = args->b_transposed};
}

static void multiply_range(const void *context, int64_t begin, int64_t end) {
    const dp_matmul_args *args = context;
    for (int64_t i = begin; i < end; i++) {
        const dp_cpu_product product = product_at(args, i);
        dp_cpu_multiply_tile(&product, (dp_tile){0, args->m, 0, args->n});
    }
}

/* Threads take whole products if there are enough of them, and otherwise share each. */
static void multiply_floats(const dp_queue *queue, const dp_matmul_args *args) {
    double work = (double)args->count * (double)args->m * (double)args->n * (double)args->k;
    int64_t threads = dp_min(queue->processors, dp_fixed_parts(work));
    if (args->count >= threads) {
        dp_share_loop(queue, args->count, args->count / threads, multiply_range, args);
        return;
    }
    for (int64_t i = 0; i < args->count; i++) {
        const dp_cpu_product product = product_at(args, i);
        dp_cpu_multiply(queue, &product);
    }
}

static size_t widened_bytes(const dp_matmul_args *args, int64_t rows, int64_t columns) {
    return dp_align((size_t)(args->count * rows * columns) * sizeof(float));
}

size_t dp_cpu_matmul_scratch(const dp_queue *queue, const dp_matmul_args *args) {
    (void)queue;
    return args->type == DP_F32
               ? 0
               : widened_bytes(args, args->m, args->k) + widened_bytes(args, args->k, args->n) +
                     widened_bytes(args, args->m, args->n);
}

dp_status dp_cpu_matmul(const dp_queue *queue, const dp_matmul_args *args) {
    if (args->type == DP_F32) {
        multiply_floats(queue, args);
        return DP_OK;
    }
    char *a = args->scratch;
    char *b = a + widened_bytes(args, args->m, args->k);
    dp_cpu_widen(queue, args->a, a, args->count * args->m * args->k);
    dp_cpu_widen(queue, args->b, b, args->count * args->k * args->n);
    dp_matmul_args wide = *args;
    wide.a = a;
    wide.b = b;
    wide.c = b + widened_bytes(args, args->k, args->n);
    multiply_floats(queue, &wide);
    const dp_convert_args round = {
        .item_count = 1,
        .items = {{wide.c, args->c, args->count * args->m * args->n, DP_F32, DP_BF16, false}}};
    return dp_cpu_convert(queue, &round);
}
