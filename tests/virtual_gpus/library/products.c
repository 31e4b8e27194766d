/* cuBLASLt. A product's handle, stream and operands must all suit the current device. */
#include "tests/virtual_gpus/library/internal.h"

#include <cublasLt.h>

EXPORT cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle) {
    if (fault_strikes(VGPU_FAIL_ALLOCATION, enter_context())) {
        return CUBLAS_STATUS_ALLOC_FAILED;
    }
    const cublasStatus_t status = REAL(cublasLtCreate)(lightHandle);
    if (status == CUBLAS_STATUS_SUCCESS) {
        add_here(VGPU_HANDLE, *lightHandle, 0);
    }
    return status;
}

EXPORT cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
    if (remove_object(__func__, VGPU_HANDLE, lightHandle) != cudaSuccess) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    return REAL(cublasLtDestroy)(lightHandle);
}

static const void *pointer_in(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t which) {
    const void *pointer = NULL;
    size_t written = 0;
    (void)REAL(cublasLtMatmulDescGetAttribute)(product, which, (void *)&pointer, sizeof pointer,
                                               &written);
    return pointer;
}

static cudaError_t check_product(cublasLtHandle_t handle, cudaStream_t stream,
                                 const void *const *operands, size_t count) {
    static const char call[] = "cublasLtMatmul";
    TRY(require_owner(call, VGPU_HANDLE, handle, current_device()));
    TRY(require_stream(call, stream, current_device()));
    for (size_t i = 0; i < count; i++) {
        TRY(require_reachable(call, "an operand", operands[i], current_device()));
    }
    return cudaSuccess;
}

EXPORT cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                                     const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                                     const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                                     const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                                     cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                                     void *workspace, size_t workspaceSizeInBytes,
                                     cudaStream_t stream) {
    const void *bias = pointer_in(computeDesc, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    const void *mask = pointer_in(computeDesc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER);
    const void *const operands[] = {alpha, A, B, beta, C, D, workspace, bias, mask};
    if (check_product(lightHandle, stream, operands, sizeof operands / sizeof *operands) !=
        cudaSuccess) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    return REAL(cublasLtMatmul)(lightHandle, computeDesc, alpha, A, Adesc, B, Bdesc, beta, C, Cdesc,
                                D, Ddesc, algo, workspace, workspaceSizeInBytes, stream);
}

EXPORT cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount) {
    if (require_owner(__func__, VGPU_HANDLE, lightHandle, current_device()) != cudaSuccess) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    return REAL(cublasLtMatmulAlgoGetHeuristic)(lightHandle, operationDesc, Adesc, Bdesc, Cdesc,
                                                Ddesc, preference, requestedAlgoCount,
                                                heuristicResultsArray, returnAlgoCount);
}
