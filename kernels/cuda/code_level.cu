#include "kernels/cuda/code_level.h"

#include "kernels/cuda/launch.cuh"

namespace {

// Never launched. Its bound on the block size tells sm_90a machine code from compiled PTX.
constexpr int hopper_mark = 96;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr int mark = hopper_mark;
#else
constexpr int mark = 2 * hopper_mark;
#endif
__global__ void __launch_bounds__(mark) probe() {
}

} // namespace

dp_status dp_cuda_find_code_level(dp_queue *queue) {
    cudaFuncAttributes attributes = {};
    DP_TRY(dp_launch_status(cudaFuncGetAttributes(&attributes, probe)));
    queue->code_level = attributes.ptxVersion;
    queue->hopper_code = attributes.maxThreadsPerBlock == hopper_mark;
    return DP_OK;
}
