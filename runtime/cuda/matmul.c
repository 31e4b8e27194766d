#include "runtime/backend/kernels/matmul.h"

#include "runtime/base/memory.h"
#include "runtime/cuda/product.h"

/* Some of cuBLASLt's kernels count the products in a grid's z, which ends at 65,535. */
enum { MOST_IN_A_CALL = 32768 };

size_t dp_cuda_matmul_scratch(const dp_queue *queue, const dp_matmul_args *args) {
    (void)queue;
    return dp_product_workspace((double)args->m * (double)args->n * (double)args->k);
}

dp_status dp_cuda_matmul(const dp_queue *queue, const dp_matmul_args *args) {
    for (int64_t first = 0; first < args->count; first += MOST_IN_A_CALL) {
        int64_t skipped = first * (int64_t)dp_dtype_size(args->type);
        const dp_cuda_product product = {.m = args->m,
                                         .n = args->n,
                                         .k = args->k,
                                         .batch =
                                             (int32_t)dp_min(MOST_IN_A_CALL, args->count - first),
                                         .a = (const char *)args->a + skipped * args->m * args->k,
                                         .b = (const char *)args->b + skipped * args->k * args->n,
                                         .c = (char *)args->c + skipped * args->m * args->n,
                                         .a_transposed = args->a_transposed,
                                         .b_transposed = args->b_transposed,
                                         .operand_type = args->type,
                                         .result_type = args->type,
                                         .workspace = args->scratch,
                                         .workspace_bytes = dp_cuda_matmul_scratch(queue, args)};
        bool done = false;
        DP_TRY(dp_cuda_multiply(queue, &product, &done));
    }
    return DP_OK;
}
