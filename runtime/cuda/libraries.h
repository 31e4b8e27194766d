/* One device's handles to NVIDIA's libraries. */
#ifndef DP_CUDA_LIBRARIES_H
#define DP_CUDA_LIBRARIES_H

#include "runtime/backend/queue.h"

#include <cublasLt.h>

struct dp_libraries {
    cublasLtHandle_t blas;
    struct dp_cudnn *cudnn; /* made when first needed */
    void (*close_cudnn)(struct dp_cudnn *cudnn);
};

dp_status dp_cuda_open_libraries(dp_libraries **libraries);
void dp_cuda_close_libraries(dp_libraries *libraries);

dp_status dp_blas_status(const char *call, cublasStatus_t status);
#define DP_BLAS(function, ...) dp_blas_status(#function, function(__VA_ARGS__))

#endif
