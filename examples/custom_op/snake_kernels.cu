#include "examples/custom_op/snake_math.h"

#include <cuda_runtime.h>

namespace {

constexpr int threads = 256;
constexpr int warp = 32;

__global__ void forward(const snake_arrays arrays) {
    const int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x;
    if (i < arrays.rows * arrays.features) {
        snake_forward_at(&arrays, i);
    }
}

// A warp for each feature. Atomics would make the sum's order, and so its bits, vary between runs.
__global__ void backward(const snake_arrays arrays) {
    float sum = 0;
    for (int64_t row = threadIdx.x; row < arrays.rows; row += warp) {
        sum += snake_backward_at(&arrays, row * arrays.features + blockIdx.x);
    }
    for (int distance = warp / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xFFFFFFFFU, sum, distance);
    }
    if (threadIdx.x == 0 && arrays.da != nullptr) {
        arrays.da[blockIdx.x] = sum;
    }
}

dp_status launch_status() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? DP_OK : dp_callback_error("%s", cudaGetErrorString(error));
}

} // namespace

dp_status snake_forward_cuda(const snake_arrays *arrays, void *stream) {
    const auto blocks = static_cast<unsigned>((arrays->rows * arrays->features - 1) / threads + 1);
    forward<<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(*arrays);
    return launch_status();
}

dp_status snake_backward_cuda(const snake_arrays *arrays, void *stream) {
    const auto blocks = static_cast<unsigned>(arrays->features);
    backward<<<blocks, warp, 0, static_cast<cudaStream_t>(stream)>>>(*arrays);
    return launch_status();
}
