// A kernel with NCCL's footprint, which lasts as long as the link would take.
#include "tests/bench/scaling/link/device.h"

#include "tests/bench/scaling/link/traffic.cuh"

#include <cuda_runtime.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const cudaError_t error = (call);                                                          \
        if (error != cudaSuccess) {                                                                \
            return cudaGetErrorString(error);                                                      \
        }                                                                                          \
    } while (0)

namespace {

// In device memory, so that a captured graph follows a change of link.
__device__ link_settings current_link;
__device__ link_tally current_tally;

int device;
int shared_bytes = 80 * 1024;

__device__ uint64_t now_ns() {
    uint64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
}

__device__ void add_to(uint64_t *total, uint64_t amount) {
    atomicAdd(reinterpret_cast<unsigned long long *>(total), amount);
}

// Each block keeps its own time, so one that waits for a multiprocessor delays the end, as one of
// NCCL's channels would.
__global__ void __launch_bounds__(link_threads, 1)
    modelled_collective(const __grid_constant__ link_batch batch) {
    extern __shared__ uint32_t digests[];
    const uint64_t start = now_ns();
    const link_settings link = current_link;
    uint64_t modelled = 0;
    bool works = false;
    for (int i = 0; i < batch.count; i++) {
        const link_call &call = batch.calls[i];
        const int blocks = link_blocks(&link, &call.message);
        modelled += static_cast<uint64_t>(link_nanoseconds(&link, &call.message));
        if (static_cast<int>(blockIdx.x) < blocks) {
            static_cast<volatile uint32_t *>(digests)[threadIdx.x] = move_data(call, blocks);
            works = true;
        }
    }
    if (!works) {
        return;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        uint64_t elapsed = now_ns() - start;
        if (blockIdx.x == 0) {
            add_to(&current_tally.collectives, batch.count);
            add_to(&current_tally.modelled_ns, modelled);
            add_to(&current_tally.late_ns, elapsed > modelled ? elapsed - modelled : 0);
        }
        while (elapsed < modelled) {
            elapsed = now_ns() - start;
        }
    }
    __syncthreads(); // keeps the other warps' registers taken
}

// A copy from pageable memory may return before it has arrived, and other streams do not wait.
template <typename Value> const char *store(const Value &symbol, const Value &value) {
    TRY(cudaSetDevice(device));
    TRY(cudaMemcpyToSymbol(symbol, &value, sizeof value));
    TRY(cudaDeviceSynchronize());
    return nullptr;
}

} // namespace

const char *link_open_device() {
    int most = 0;
    TRY(cudaGetDevice(&device));
    TRY(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    shared_bytes = most < shared_bytes ? most : shared_bytes;
    TRY(cudaFuncSetAttribute(modelled_collective, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes));
    return nullptr;
}

const char *link_upload(const link_settings *settings) {
    return store(current_link, *settings);
}

const char *link_take_tally(link_tally *tally) {
    TRY(cudaSetDevice(device));
    TRY(cudaDeviceSynchronize());
    TRY(cudaMemcpyFromSymbol(tally, current_tally, sizeof *tally));
    return store(current_tally, link_tally{});
}

const char *link_launch(const link_batch *queued, int32_t blocks, int32_t captured_blocks,
                        void *stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaLaunchConfig_t config = {};
    config.stream = static_cast<cudaStream_t>(stream);
    TRY(cudaSetDevice(device));
    TRY(cudaStreamIsCapturing(config.stream, &capture));
    config.gridDim = dim3(capture == cudaStreamCaptureStatusNone ? blocks : captured_blocks);
    config.blockDim = dim3(link_threads);
    config.dynamicSmemBytes = shared_bytes;
    TRY(cudaLaunchKernelEx(&config, modelled_collective, *queued));
    return nullptr;
}
