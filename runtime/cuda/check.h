/* Turning CUDA's errors into ours. */
#ifndef DP_CUDA_CHECK_H
#define DP_CUDA_CHECK_H

#include "runtime/base/error.h"

#include <cuda_runtime_api.h>

static inline dp_status dp_cuda_status(const char *call, cudaError_t error) {
    if (error == cudaSuccess) {
        return DP_OK;
    }
    /* Otherwise the next launch would report it again. */
    (void)cudaGetLastError();
    return DP_FAIL(error == cudaErrorMemoryAllocation ? DP_ERROR_OUT_OF_MEMORY : DP_ERROR_DEVICE,
                   "%s failed: %s", call, cudaGetErrorString(error));
}

#define DP_CUDA(function, ...) dp_cuda_status(#function, function(__VA_ARGS__))

#endif
