/* Each test plants mistakes that real GPUs would punish, beside the legal use that must pass. */
#include "tests/virtual_gpus/self_test/kit.h"

#include <cublasLt.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#if DP_WITH_CUDNN
#include <cudnn.h>
#endif

/* Device 0 is current, and `far` is on device 1. */
static kit near;
static kit far;

static void make_kits(void) {
    far = make_kit(1);
    near = make_kit(0);
}

static void free_kits(void) {
    free_kit(far, 1);
    free_kit(near, 0);
}

TEST(a_launch_needs_the_current_device_s_stream) {
    make_kits();
    VIOLATES(increment_with_chevrons(near.memory, far.stream), "stream belongs to device 1");
    VIOLATES(increment_with_config(near.memory, 0, far.stream), "stream belongs to device 1");
    SUCCEEDS(increment_with_chevrons(near.memory, near.stream));
    SUCCEEDS(increment_with_config(near.memory, 0, near.stream));
    ASSERT(first_of(near) == 2);
    free_kits();
}

TEST(a_kernel_needs_peer_access_to_foreign_memory) {
    make_kits();
    VIOLATES(increment_with_chevrons(far.memory + 3, near.stream), "argument 1 of");
    VIOLATES(increment_with_config(far.memory, 0, near.stream), "device 1's memory");
    VIOLATES(increment_through_struct(far.memory, near.memory, near.stream), "argument 0 of");
    VIOLATES(cudaMemsetAsync(far.memory, 1, 4, near.stream), "device 1's memory");
    SUCCEEDS(increment_through_struct(near.memory, far.memory, near.stream));

    SUCCEEDS(cudaDeviceEnablePeerAccess(1, 0));
    SUCCEEDS(increment_with_chevrons(far.memory, near.stream));
    ASSERT(first_of(near) == 1 && first_of(far) == 1);
    SUCCEEDS(cudaSetDevice(1));
    VIOLATES(increment_with_chevrons(near.memory, far.stream), "device 0's memory");
    SUCCEEDS(cudaSetDevice(0));
    SUCCEEDS(cudaDeviceDisablePeerAccess(1));
    free_kits();
}

TEST(shared_memory_is_allowed_for_one_device_at_a_time) {
    enum { BYTES = 60 * 1024 };
    make_kits();
    SUCCEEDS(allow_shared_memory(BYTES));
    SUCCEEDS(cudaSetDevice(1));
    VIOLATES(increment_with_config(far.memory, BYTES, far.stream), "not allowed on device 1");
    SUCCEEDS(allow_shared_memory(BYTES - 1024));
    SUCCEEDS(cudaSetDevice(0));
    SUCCEEDS(increment_with_config(near.memory, BYTES, near.stream));
    ASSERT(first_of(near) == 1);
    free_kits();
}

TEST(events_are_recorded_at_home_and_awaited_anywhere) {
    make_kits();
    VIOLATES(cudaEventRecord(far.event, near.stream), "event belongs to device 1");
    VIOLATES(cudaEventRecord(far.event, NULL), "event belongs to device 1");
    SUCCEEDS(cudaEventRecord(far.event, far.stream));
    SUCCEEDS(cudaStreamWaitEvent(near.stream, far.event, 0));
    SUCCEEDS(cudaEventRecord(near.event, near.stream));
    SUCCEEDS(cudaEventSynchronize(near.event));
    SUCCEEDS(cudaEventQuery(far.event));
    float milliseconds;
    VIOLATES(cudaEventElapsedTime(&milliseconds, far.event, near.event), "belongs to device 0");
    SUCCEEDS(cudaEventElapsedTime(&milliseconds, near.event, near.event));
    free_kits();
}

TEST(copies_cross_devices_but_not_the_ends_of_allocations) {
    make_kits();
    set_first(far, 7);
    VIOLATES(cudaMemcpyPeerAsync(near.memory, 1, far.memory, 0, 4, near.stream), "not in device 1");
    VIOLATES(cudaMemcpyAsync(near.memory + 1, far.memory, KIT_BYTES, cudaMemcpyDefault, far.stream),
             "past the end");
    SUCCEEDS(cudaMemcpyPeerAsync(near.memory, 0, far.memory, 1, KIT_BYTES, near.stream));
    ASSERT(first_of(near) == 7);
    free_kits();
}

TEST(destroyed_objects_cannot_be_used) {
    make_kits();
    free_kits();
    VIOLATES(cudaFree(near.memory), "not a live allocation");
    VIOLATES(cudaFreeHost(&near), "not a live pinned allocation");
    VIOLATES(cudaStreamQuery(near.stream), "not a live stream");
    VIOLATES(cudaEventQuery(near.event), "not a live event");
}

TEST(a_graph_runs_only_where_it_was_captured) {
    make_kits();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    SUCCEEDS(cudaStreamBeginCapture(near.stream, cudaStreamCaptureModeThreadLocal));
    SUCCEEDS(increment_with_config(near.memory, 0, near.stream));
    SUCCEEDS(cudaStreamEndCapture(near.stream, &graph));
    SUCCEEDS(cudaGraphInstantiate(&executable, graph, 0));
    SUCCEEDS(cudaGraphLaunch(executable, near.stream));
    VIOLATES(cudaGraphLaunch(executable, far.stream), "stream belongs to device 1");
    SUCCEEDS(cudaSetDevice(1));
    VIOLATES(cudaGraphLaunch(executable, far.stream), "graph belongs to device 0");
    ASSERT(first_of(near) == 1);
    SUCCEEDS(cudaGraphExecDestroy(executable));
    SUCCEEDS(cudaGraphDestroy(graph));
    free_kits();
}

/* Squares a 1×1 matrix. */
static cublasStatus_t square(cublasLtHandle_t handle, const float *in, float *out,
                             cudaStream_t stream) {
    const float one = 1;
    const float zero = 0;
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t layout;
    SUCCEEDS(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SUCCEEDS(cublasLtMatrixLayoutInit(&layout, CUDA_R_32F, 1, 1, 1));
    return cublasLtMatmul(handle, &product, &one, in, &layout, in, &layout, &zero, out, &layout,
                          out, &layout, NULL, NULL, 0, stream);
}

TEST(a_product_needs_its_handle_stream_and_operands_on_one_device) {
    make_kits();
    cublasLtHandle_t handle;
    SUCCEEDS(cublasLtCreate(&handle));
    set_first(near, 3);
    float *out = near.memory + 64;
    VIOLATES(square(handle, near.memory, out, far.stream), "stream belongs to device 1");
    VIOLATES(square(handle, far.memory, out, near.stream), "device 1's memory");
    SUCCEEDS(square(handle, near.memory, out, near.stream));
    ASSERT(first_of((kit){out, near.stream, NULL}) == 9);
    SUCCEEDS(cudaSetDevice(1));
    VIOLATES(square(handle, far.memory, far.memory, far.stream), "handle belongs to device 0");
    cublasLtHandle_t second;
    SUCCEEDS(cublasLtCreate(&second));
    SUCCEEDS(square(second, far.memory, far.memory + 64, far.stream));
    SUCCEEDS(cublasLtDestroy(second));
    SUCCEEDS(cudaSetDevice(0));
    SUCCEEDS(square(handle, near.memory, out, near.stream));
    SUCCEEDS(cublasLtDestroy(handle));
    free_kits();
}

#if DP_WITH_CUDNN
TEST(a_cudnn_handle_stays_on_its_device) {
    make_kits();
    cudnnHandle_t handle;
    SUCCEEDS(cudnnCreate(&handle));
    VIOLATES(cudnnSetStream(handle, far.stream), "stream belongs to device 1");
    SUCCEEDS(cudnnSetStream(handle, near.stream));
    SUCCEEDS(cudaSetDevice(1));
    VIOLATES(cudnnSetStream(handle, far.stream), "handle belongs to device 0");
    SUCCEEDS(cudnnDestroy(handle));
    free_kits();
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}
#endif

TEST(an_unexpected_violation_ends_the_process) {
    const pid_t child = fork();
    if (child == 0) {
        (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        (void)close(STDERR_FILENO);
        (void)cudaFree(&near);
        _exit(0);
    }
    int status = 0;
    ASSERT_EQUAL(waitpid(child, &status, 0), child);
    ASSERT(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}
