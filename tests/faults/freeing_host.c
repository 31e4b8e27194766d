/* A thread of the host program keeps allocating and freeing GPU memory. cudaFree waits for every
 * kernel of its context, a collective's included, and holds up that context's launches meanwhile.
 */
#include "tests/faults/support/churn.h"
#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Virtual GPUs share a context, so one rank's launch would wait for the other's collective. The
 * suite process_pairs gives NCCL's ranks a context each. */
TEST(steps_of_changing_sizes_finish) {
    const int32_t collective = vgpu_find() != NULL ? DP_COLLECTIVE_COPIES : DP_COLLECTIVE_AUTO;
    const rig run = start_course(
        mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several()), .collective = collective));
    const rig alone = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1));
    churn *host = start_churn(device_at(0));
    for (int step = 0; step < 24; step++) {
        const batch data = mlp_batch((uint64_t)step, 5 + step % 6 * 7);
        set_context("step %d", step);
        ASSERT_OK(try_batch(run, data));
        train_on(alone, data);
    }
    ASSERT(stop_churn(host) > 0);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(alone.module), ROUNDING);
}

#if CUDART_VERSION >= 13000

#define FIND(name)                                                                                 \
    __typeof__(&(name)) name##_found = NULL;                                                       \
    ASSERT_EQUAL(cudaGetDriverEntryPointByVersion(#name, (void **)&name##_found, CUDART_VERSION,   \
                                                  cudaEnableDefault, NULL),                        \
                 cudaSuccess)

static atomic_bool freed;

static void *free_memory(void *memory) {
    freed = cudaSetDevice(device_at(0).index) == cudaSuccess && cudaFree(memory) == cudaSuccess;
    return NULL;
}

/* What keeps a collective among real GPUs from that deadlock: a second context of this process
 * launches the work that the first one's stream, and so its cudaFree, is waiting for. */
TEST_IF(a_free_does_not_hold_up_another_context, !on_multi_gpu()) {
    FIND(cuCtxCreate);
    FIND(cuCtxDestroy);
    FIND(cuStreamWaitValue32);
    void *memory = NULL;
    void *flag = NULL;
    cudaStream_t waiting = NULL;
    CUcontext other = NULL;
    pthread_t thread;
    ASSERT(cudaSetDevice(device_at(0).index) == cudaSuccess &&
           cudaMalloc(&memory, 4 << 20) == cudaSuccess &&
           cudaHostAlloc(&flag, 4, cudaHostAllocPortable | cudaHostAllocMapped) == cudaSuccess &&
           cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking) == cudaSuccess);
    *(uint32_t *)flag = 0;
    ASSERT_EQUAL(cuCtxCreate_found(&other, NULL, 0, device_at(0).index), CUDA_SUCCESS);
    void *ones = NULL;
    ASSERT(cudaMalloc(&ones, 4) == cudaSuccess);
    ASSERT_EQUAL(cuStreamWaitValue32_found(waiting, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_GEQ),
                 CUDA_SUCCESS);
    ASSERT_EQUAL(pthread_create(&thread, NULL, free_memory, memory), 0);
    (void)usleep(100000);
    const bool was_waiting = !freed;
    const bool launched = cudaMemsetAsync(ones, 1, 4, NULL) == cudaSuccess &&
                          cudaMemcpyAsync(flag, ones, 4, cudaMemcpyDefault, NULL) == cudaSuccess;
    ASSERT(was_waiting && launched);
    ASSERT(pthread_join(thread, NULL) == 0 && freed);
    ASSERT_EQUAL(cuCtxDestroy_found(other), CUDA_SUCCESS);
    ASSERT(cudaStreamDestroy(waiting) == cudaSuccess && cudaFreeHost(flag) == cudaSuccess);
}

#endif
