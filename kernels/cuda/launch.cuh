// Launching kernels so that each one's start overlaps the end of the one before.
#ifndef DP_KERNELS_CUDA_LAUNCH_CUH
#define DP_KERNELS_CUDA_LAUNCH_CUH

#include "runtime/backend/queue.h"

#include <cuda_runtime.h>

// Lets the next kernel in the stream start, up to its own dp_await_inputs.
__device__ __forceinline__ void dp_admit_next() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Every kernel calls this, in every block, before it touches global memory: on sm_90 and later the
// kernel before it in the stream may still be running until then. The one exception is to read
// what is ready: written before an earlier kernel that does not call dp_admit_next before it
// waits, such as the conversion that begins each run.
__device__ __forceinline__ void dp_await_inputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    dp_admit_next();
}

struct dp_grid {
    dim3 blocks;
    dim3 threads;
    size_t shared_bytes = 0;
    unsigned cluster = 1; // blocks in a cluster, along x; more than one needs sm_90
};

inline dp_status dp_launch_status(cudaError_t error) {
    if (error == cudaSuccess) {
        return DP_OK;
    }
    (void)cudaGetLastError();
    return DP_FAIL(error == cudaErrorMemoryAllocation ? DP_ERROR_OUT_OF_MEMORY : DP_ERROR_DEVICE,
                   "a kernel launch failed: %s", cudaGetErrorString(error));
}

// The limit belongs to the kernel, which other threads may be launching with other sizes. So it is
// always set to the most that the GPU allows.
inline dp_status dp_allow_shared(const dp_queue *queue, const void *kernel) {
    cudaFuncAttributes attributes = {};
    DP_TRY(dp_launch_status(cudaFuncGetAttributes(&attributes, kernel)));
    const int most = queue->most_shared - static_cast<int>(attributes.sharedSizeBytes);
    return dp_launch_status(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
}

template <typename... Parameters, typename... Arguments>
dp_status dp_launch(const dp_queue *queue, void (*kernel)(Parameters...), const dp_grid &grid,
                    const Arguments &...arguments) {
    constexpr size_t default_shared_limit = size_t{48} * 1024;
    if (grid.shared_bytes >= default_shared_limit) {
        DP_TRY(dp_allow_shared(queue, reinterpret_cast<const void *>(kernel)));
    }
    cudaLaunchAttribute attributes[2] = {};
    unsigned count = 0;
    if (queue->code_level >= 90 && !queue->no_early_start) {
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count].val.programmaticStreamSerializationAllowed = 1;
        count++;
    }
    if (grid.cluster > 1) {
        attributes[count].id = cudaLaunchAttributeClusterDimension;
        attributes[count].val.clusterDim = {grid.cluster, 1, 1};
        count++;
    }
    cudaLaunchConfig_t config = {};
    config.gridDim = grid.blocks;
    config.blockDim = grid.threads;
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = static_cast<cudaStream_t>(queue->stream);
    config.attrs = attributes;
    config.numAttrs = count;
    return dp_launch_status(cudaLaunchKernelEx(&config, kernel, arguments...));
}

constexpr int dp_block_threads = 256;

__host__ __device__ constexpr int64_t dp_blocks_for(int64_t count, int64_t per_block) {
    return (count + per_block - 1) / per_block;
}

// A grid for a loop over `count` items written with DP_GRID_LOOP.
inline dp_grid dp_loop_grid(const dp_queue *queue, int64_t count) {
    const int64_t most = int64_t{queue->processors} * 16;
    const int64_t wanted = dp_blocks_for(count > 0 ? count : 1, dp_block_threads);
    return {dim3(static_cast<unsigned>(wanted < most ? wanted : most)), dim3(dp_block_threads)};
}

#define DP_GRID_LOOP(index, count)                                                                 \
    for (int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; (index) < (count);        \
         (index) += int64_t{gridDim.x} * blockDim.x)

#endif
