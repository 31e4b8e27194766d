/* A thread of the host program captures graphs in CUDA's global mode, as PyTorch does by default.
 * Meanwhile CUDA refuses queries and allocations on other threads, and they spoil the capture. */
#include "tests/faults/support/course.h"
#include "tests/support/observation.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <semaphore.h>

typedef struct capture {
    pthread_t thread;
    int device;
    sem_t begun;
    sem_t may_end;
    bool ended;
    cudaError_t error;
} capture;

static cudaError_t record_fill(capture *self, cudaStream_t stream, void *memory) {
    cudaGraph_t graph = NULL;
    cudaError_t error = cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    (void)sem_post(&self->begun);
    (void)sem_wait(&self->may_end);
    error = error != cudaSuccess ? error : cudaMemsetAsync(memory, 0, 4, stream);
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    error = error != cudaSuccess ? error : ended;
    return error != cudaSuccess ? error : cudaGraphDestroy(graph);
}

static void *capture_until_told(void *argument) {
    capture *self = argument;
    cudaStream_t stream = NULL;
    void *memory = NULL;
    (void)cudaSetDevice(self->device);
    (void)cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    (void)cudaMalloc(&memory, 4);
    self->error = record_fill(self, stream, memory);
    (void)cudaFree(memory);
    (void)cudaStreamDestroy(stream);
    return NULL;
}

static void end_capture(void *argument) {
    capture *self = argument;
    if (!self->ended) {
        (void)sem_post(&self->may_end);
        self->ended = pthread_join(self->thread, NULL) == 0;
    }
}

static capture *begin_capture(void) {
    capture *self = allocate(sizeof *self);
    self->device = device_at(0).index;
    ASSERT(sem_init(&self->begun, 0, 0) == 0 && sem_init(&self->may_end, 0, 0) == 0);
    ASSERT_EQUAL(pthread_create(&self->thread, NULL, capture_until_told, self), 0);
    ASSERT_EQUAL(sem_wait(&self->begun), 0);
    return own_with(self, end_capture);
}

static void assert_captured(capture *self) {
    end_capture(self);
    ASSERT_EQUAL(self->error, cudaSuccess);
}

TEST(steps_go_on_during_a_capture) {
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several())));
    ASSERT_OK(try_step(run, 0));
    capture *host = begin_capture();
    take_steps(run, 1, 20);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(20), ROUNDING);
    assert_captured(host);
}

TEST(a_new_batch_size_is_planned_during_a_capture) {
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several())));
    ASSERT_OK(try_step(run, 0));
    capture *host = begin_capture();
    ASSERT_OK(try_batch(run, mlp_batch(1, 3000)));
    ASSERT_REPLICAS_AGREE(run);
    assert_captured(host);
}

TEST_IF(a_handle_lives_its_whole_life_during_a_capture, !on_multi_gpu()) {
    capture *host = begin_capture();
    rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(2)));
    take_steps(run, 0, 3);
    stop(&run);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(3), ROUNDING);
    assert_captured(host);
}

TEST_IF(tensors_loaders_and_pools_work_during_a_capture, !on_multi_gpu()) {
    const batch data = mlp_batch(1, 8);
    const floats expected =
        forward(start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu")), data.x);
    capture *host = begin_capture();
    dp_tensor *resident = moved_to(data.x, device_at(0));
    ASSERT_SAME_BITS(values_of(resident), values_of(data.x));
    release(resident);

    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(1)));
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(run.module, DP_POOL_OPTIONS(.devices = devices(1)), &pool));
    OWN(pool);
    dp_tensor *logits = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(8, MLP_CLASSES));
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(dp_pool_forward(pool, &data.x, NULL, &logits, NULL));
        ASSERT_CLOSE(values_of(logits), expected, ROUNDING);
        ASSERT_CLOSE(forward(run, data.x), expected, ROUNDING);
    }
    const dp_loader_options *options = DP_LOADER_OPTIONS(.residence = DP_RESIDENCE_DEVICE);
    train_from(run, loader_for(run, TENSORS(data.x, data.labels), 2, options), 3);
    ASSERT_OK(dp_synchronize(run.parallel));
    assert_captured(host);
}

TEST_IF(a_convolution_lives_its_whole_life_during_a_capture, !on_multi_gpu() && can_convolve()) {
    dp_module *net = empty_module(1);
    dp_output(
        net, "y",
        dp_conv2d(net, "conv", dp_input(net, "x", DP_F32, DP_SHAPE(64, 8, 8)), 64, 3, 3, NULL));
    const stimulus given = random_stimulus(net, 1, 4);
    const observation expected =
        observe(start_with(net, DP_PARALLEL_OPTIONS(.devices = "cpu")), given);
    capture *host = begin_capture();
    rig run = start(net, 1);
    ASSERT_OBSERVED(observe(run, given), expected, ROUNDING);
    stop(&run);
    assert_captured(host);
}

/* Last, since it ends the context. */
TEST_IF(a_new_handle_works_after_the_host_has_reset_the_gpu, !on_multi_gpu()) {
    for (int round = 0; round < 2; round++) {
        const batch data = mlp_batch(1, 3000);
        const floats expected =
            forward(start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu")), data.x);
        rig run = start(mlp(), 1);
        ASSERT_CLOSE(forward(run, data.x), expected, ROUNDING);
        stop(&run);
        ASSERT(cudaSetDevice(device_at(0).index) == cudaSuccess &&
               cudaDeviceReset() == cudaSuccess);
    }
}
