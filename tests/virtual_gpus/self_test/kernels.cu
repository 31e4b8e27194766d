#include "tests/virtual_gpus/self_test/kernels.h"

#include <cuda_runtime.h>

namespace {

struct slots {
    int count;
    float *values[2];
};

__global__ void increment(float step, float *value) {
    *value += step;
}

__global__ void increment_each(slots list) {
    for (int i = 0; i < list.count; i++) {
        *list.values[i] += 1;
    }
}

} // namespace

cudaError_t increment_with_chevrons(float *value, cudaStream_t stream) {
    increment<<<1, 1, 0, stream>>>(1, value);
    return cudaGetLastError();
}

cudaError_t increment_with_config(float *value, size_t shared_bytes, cudaStream_t stream) {
    const cudaLaunchConfig_t config = {dim3(1), dim3(1), shared_bytes, stream, nullptr, 0};
    return cudaLaunchKernelEx(&config, increment, 1.0F, value);
}

cudaError_t allow_shared_memory(int bytes) {
    return cudaFuncSetAttribute(increment, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

cudaError_t increment_through_struct(float *value, float *unused, cudaStream_t stream) {
    increment_each<<<1, 1, 0, stream>>>(slots{1, {value, unused}});
    return cudaGetLastError();
}
