#include "runtime/backend/kernels/confirm.h"

#include "kernels/cuda/launch.cuh"

namespace {

__global__ void confirm(const __grid_constant__ dp_confirm_args args) {
    dp_await_inputs();
    dp_confirm(&args);
}

} // namespace

dp_status dp_cuda_confirm(const dp_queue *queue, const dp_confirm_args *args) {
    return dp_launch(queue, confirm, {dim3(1), dim3(1)}, *args);
}
