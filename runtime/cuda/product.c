/* cuBLASLt is column-major, and fuses epilogues only so. A row-major matrix is the transpose of the
 * column-major one at its address, so we ask for cᵀ = bᵀ·aᵀ. The descriptors live on the stack, and
 * the algorithm is the heuristic's first, never a timed one, so every run gives the same bits. */
#include "runtime/cuda/product.h"

#include "runtime/cuda/libraries.h"

#include <inttypes.h>

typedef struct descriptors {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a;
    cublasLtMatrixLayoutOpaque_t b;
    cublasLtMatrixLayoutOpaque_t c;
} descriptors;

static dp_status describe_matrix(cublasLtMatrixLayout_t layout, dp_dtype type, int64_t rows,
                                 int64_t columns, bool transposed) {
    int64_t stored_rows = transposed ? columns : rows;
    int64_t stored_columns = transposed ? rows : columns;
    return DP_BLAS(cublasLtMatrixLayoutInit, layout, type == DP_BF16 ? CUDA_R_16BF : CUDA_R_32F,
                   (uint64_t)stored_columns, (uint64_t)stored_rows, stored_columns);
}

#define SET(operation, name, value)                                                                \
    DP_BLAS(cublasLtMatmulDescSetAttribute, (operation), CUBLASLT_MATMUL_DESC_##name, &(value),    \
            sizeof(value))

static dp_status describe(const dp_queue *queue, const dp_cuda_product *product,
                          descriptors *made) {
    bool tf32 = queue->tf32 && product->operand_type == DP_F32;
    DP_TRY(DP_BLAS(cublasLtMatmulDescInit, &made->operation,
                   tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
    cublasOperation_t first = product->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    cublasOperation_t second = product->a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    DP_TRY(SET(&made->operation, TRANSA, first));
    DP_TRY(SET(&made->operation, TRANSB, second));
    cublasLtEpilogue_t epilogue =
        product->relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
    if (product->bias != NULL) {
        epilogue = product->relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
        DP_TRY(SET(&made->operation, BIAS_POINTER, product->bias));
    }
    DP_TRY(SET(&made->operation, EPILOGUE, epilogue));
    dp_dtype type = product->operand_type;
    DP_TRY(describe_matrix(&made->a, type, product->m, product->k, product->a_transposed));
    DP_TRY(describe_matrix(&made->b, type, product->k, product->n, product->b_transposed));
    return describe_matrix(&made->c, product->result_type, product->m, product->n, false);
}

static dp_status describe_batch(cublasLtMatrixLayout_t layout, int32_t batch, int64_t stride) {
    DP_TRY(DP_BLAS(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                   &batch, sizeof batch));
    return DP_BLAS(cublasLtMatrixLayoutSetAttribute, layout,
                   CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride);
}

static dp_status choose_algorithm(const dp_queue *queue, const dp_cuda_product *product,
                                  descriptors *made, cublasLtMatmulHeuristicResult_t *choice,
                                  int *found) {
    cublasLtMatmulPreferenceOpaque_t preference;
    uint64_t workspace = product->workspace_bytes;
    /* Partial sums stay in fp32, and are added in a fixed order. */
    uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    DP_TRY(DP_BLAS(cublasLtMatmulPreferenceInit, &preference));
    DP_TRY(DP_BLAS(cublasLtMatmulPreferenceSetAttribute, &preference,
                   CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace, sizeof workspace));
    DP_TRY(DP_BLAS(cublasLtMatmulPreferenceSetAttribute, &preference,
                   CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions, sizeof reductions));
    cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(queue->libraries->blas, &made->operation, &made->b, &made->a,
                                       &made->c, &made->c, &preference, 1, choice, found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
        *found = 0;
        return DP_OK;
    }
    return dp_blas_status("cublasLtMatmulAlgoGetHeuristic", status);
}

dp_status dp_cuda_multiply(const dp_queue *queue, const dp_cuda_product *product, bool *done) {
    descriptors made;
    cublasLtMatmulHeuristicResult_t choice;
    int found = 0;
    DP_TRY(describe(queue, product, &made));
    if (product->batch > 1) {
        DP_TRY(describe_batch(&made.a, product->batch, product->m * product->k));
        DP_TRY(describe_batch(&made.b, product->batch, product->k * product->n));
        DP_TRY(describe_batch(&made.c, product->batch, product->m * product->n));
    }
    DP_TRY(choose_algorithm(queue, product, &made, &choice, &found));
    *done = found > 0;
    if (found == 0 && (product->bias != NULL || product->relu)) {
        return DP_OK;
    }
    if (found == 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "cuBLASLt has no kernel for a product of %" PRId64 " x %" PRId64
                       " x %" PRId64,
                       product->m, product->n, product->k);
    }
    const float one = 1;
    const float keep = product->addend != NULL ? 1 : 0;
    return DP_BLAS(cublasLtMatmul, queue->libraries->blas, &made.operation, &one, product->b,
                   &made.b, product->a, &made.a, &keep,
                   product->addend != NULL ? product->addend : product->c, &made.c, product->c,
                   &made.c, &choice.algo, product->workspace, product->workspace_bytes,
                   queue->stream);
}
