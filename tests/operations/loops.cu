#include "tests/operations/loops.h"

#include <cuda_runtime.h>

namespace {

__global__ void run_items(const loop job, int64_t count) {
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) {
        run_item(&job, i);
    }
}

dp_status last_status() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? DP_OK : dp_callback_error("%s", cudaGetErrorName(error));
}

} // namespace

dp_status launch_loop(const loop *job, int64_t count, void *stream) {
    run_items<<<1, 256, 0, static_cast<cudaStream_t>(stream)>>>(*job, count);
    return last_status();
}

dp_status wait_for_stream(void *stream) {
    (void)cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
    return last_status();
}
