/* Of three virtual GPUs, device 0 is never listed, so it must never get a context. */
#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda_runtime_api.h>
#include <pthread.h>

static void assert_only_touched(int first, int last) {
    for (int device = 0; device < 3; device++) {
        set_context("device %d", device);
        ASSERT_EQUAL(vgpu_find()->usage(device).has_context, device >= first && device <= last);
    }
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

static void *create_pinned(void *unused) {
    (void)unused;
    dp_tensor *tensor = NULL;
    (void)dp_tensor_create_pinned(dp_cuda(1), DP_F32, DP_SHAPE(8, MLP_INPUTS), &tensor);
    return tensor;
}

static void *destroy_tensor(void *tensor) {
    dp_tensor_destroy(tensor);
    return NULL;
}

static void *on_new_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    void *result = NULL;
    ASSERT_EQUAL(pthread_create(&thread, NULL, function, argument), 0);
    ASSERT_EQUAL(pthread_join(thread, &result), 0);
    return result;
}

static void use_and_shut_down(const char *device_list) {
    dp_tensor *pinned = on_new_thread(create_pinned, NULL);
    ASSERT(pinned != NULL);
    const batch data = mlp_batch(1, 8);
    ASSERT_OK(dp_tensor_copy(pinned, data.x));
    const rig run =
        start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = device_list, .output_device = "cuda:1"));
    train(run, pinned, data.labels);
    train(run, moved_to(pinned, dp_cuda(1)), moved_to(data.labels, dp_cuda(1)));
    for (int residence = DP_RESIDENCE_HOST; residence <= DP_RESIDENCE_DEVICE; residence++) {
        const dp_loader_options *options = DP_LOADER_OPTIONS(.residence = residence);
        train_from(run, loader_for(run, TENSORS(data.x, data.labels), 2, options), 3);
    }
    ASSERT(largest_magnitude(forward(run, data.x)) > 0);
    ASSERT_REPLICAS_AGREE(run);
    dp_tensor *huge = NULL;
    ASSERT_FAILS(dp_tensor_create(dp_cuda(1), DP_F32, DP_SHAPE(INT64_C(1) << 40), &huge),
                 DP_ERROR_OUT_OF_MEMORY, "cuda:1");
    (void)on_new_thread(destroy_tensor, pinned);
    release_owned();
}

TEST(one_listed_gpu_is_the_only_one_touched) {
    vgpu_find()->forget_contexts();
    use_and_shut_down("cuda:1");
    use_and_shut_down("cpu,cuda:1");
    assert_only_touched(1, 1);
}

TEST(nccl_touches_only_listed_gpus) {
    vgpu_find()->forget_contexts();
    use_and_shut_down("cuda:2,cuda:1");
    assert_only_touched(1, 2);
}

TEST(aborting_touches_only_listed_gpus) {
    vgpu_find()->forget_contexts();
    rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cuda:2,cuda:1"));
    ASSERT_OK(try_step(run, 0));
    (void)vgpu_find()->arm(VGPU_FAIL_COLLECTIVE, 1, 1);
    ASSERT_FAILS(try_step(run, 1), DP_ERROR_COLLECTIVE, "cuda:1");
    assert_ended_after(&run, DP_ERROR_COLLECTIVE, 1);
    assert_only_touched(1, 2);
}

TEST(the_caller_s_current_device_stays) {
    ASSERT_EQUAL(cudaSetDevice(2), cudaSuccess);
    use_and_shut_down("cuda:1,cuda:1");
    int device = -1;
    ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
    ASSERT_EQUAL(cudaSetDevice(0), cudaSuccess);
    ASSERT_EQUAL(device, 2);
}

TEST(the_libraries_handles_are_used_again) {
    use_and_shut_down("cuda:1,cuda:1");
    const int64_t handles = vgpu_find()->usage(1).live[VGPU_HANDLE];
    use_and_shut_down("cuda:1,cuda:1");
    ASSERT_EQUAL(vgpu_find()->usage(1).live[VGPU_HANDLE], handles);
}
