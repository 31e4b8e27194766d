#include "runtime/cuda/libraries.h"

#include "runtime/base/memory.h"
#include "runtime/cuda/spare_handles.h"

dp_status dp_blas_status(const char *call, cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) {
        return DP_OK;
    }
    return DP_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? DP_ERROR_OUT_OF_MEMORY : DP_ERROR_DEVICE,
                   "%s failed: %s", call, cublasLtGetStatusString(status));
}

dp_status dp_cuda_open_libraries(dp_libraries **libraries) {
    dp_libraries *opened = NULL;
    DP_NEW(opened, 1);
    opened->blas = dp_take_spare_handle(DP_HANDLE_BLAS);
    dp_status status = opened->blas != NULL ? DP_OK : DP_BLAS(cublasLtCreate, &opened->blas);
    if (status != DP_OK) {
        free(opened);
        return status;
    }
    *libraries = opened;
    return DP_OK;
}

void dp_cuda_close_libraries(dp_libraries *libraries) {
    if (libraries != NULL) {
        if (libraries->cudnn != NULL) {
            libraries->close_cudnn(libraries->cudnn);
        }
        if (!dp_keep_spare_handle(DP_HANDLE_BLAS, libraries->blas)) {
            (void)cublasLtDestroy(libraries->blas);
        }
        free(libraries);
    }
}
