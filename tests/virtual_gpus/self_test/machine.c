/* The machine that the library shows: the devices of CMakeLists.txt, their counts and faults. */
#include "tests/virtual_gpus/self_test/kit.h"

#include <pthread.h>

TEST(devices_are_as_the_environment_describes) {
    int count = 0;
    SUCCEEDS(cudaGetDeviceCount(&count));
    ASSERT_EQUAL(count, 4);
    struct cudaDeviceProp first;
    struct cudaDeviceProp last;
    SUCCEEDS(cudaGetDeviceProperties(&first, 0));
    SUCCEEDS(cudaGetDeviceProperties(&last, 3));
    ASSERT_CONTAINS(last.name, "Small Card");
    ASSERT_EQUAL(last.totalGlobalMem, 8 << 20);
    ASSERT_EQUAL(last.major * 10 + last.minor, 75);
    ASSERT_EQUAL(last.pciBusID, 0x0b);
    ASSERT(memcmp(&first.uuid, &last.uuid, sizeof first.uuid) != 0);
    ASSERT_EQUAL(cudaSetDevice(4), cudaErrorInvalidDevice);
    ASSERT_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    SUCCEEDS(cudaGetLastError());
}

static void *free_pinned(void *memory) {
    return cudaFreeHost(memory) == cudaSuccess ? NULL : memory;
}

TEST(a_fresh_thread_makes_a_context_on_device_0) {
    const vgpu_control *control = vgpu_find();
    control->forget_contexts();
    struct cudaDeviceProp properties;
    void *pinned;
    SUCCEEDS(cudaGetDeviceProperties(&properties, 0));
    SUCCEEDS(cudaSetDevice(2));
    SUCCEEDS(cudaHostAlloc(&pinned, 100, cudaHostAllocPortable));
    ASSERT_EQUAL(control->usage(2).pinned_bytes, 100);
    ASSERT(control->usage(2).has_context && !control->usage(0).has_context);

    pthread_t thread;
    SUCCEEDS(pthread_create(&thread, NULL, free_pinned, pinned));
    SUCCEEDS(pthread_join(thread, &pinned));
    ASSERT(pinned == NULL);
    ASSERT_EQUAL(control->usage(2).pinned_bytes, 0);
    ASSERT(control->usage(0).has_context && !control->usage(1).has_context);
}

TEST(live_objects_are_counted_for_their_owner) {
    const kit tools = make_kit(2);
    ASSERT_EQUAL(vgpu_live_objects(), 3);
    ASSERT_EQUAL(vgpu_find()->usage(2).live[VGPU_STREAM], 1);
    ASSERT_EQUAL(vgpu_find()->usage(2).memory_bytes, KIT_BYTES);
    SUCCEEDS(cudaSetDevice(0));
    struct cudaPointerAttributes attributes;
    SUCCEEDS(cudaPointerGetAttributes(&attributes, tools.memory + 5));
    ASSERT_EQUAL(attributes.device, 2);
    free_kit(tools, 0);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(a_small_device_fills_up) {
    void *first;
    void *second;
    SUCCEEDS(cudaSetDevice(3));
    SUCCEEDS(cudaMalloc(&first, 5 << 20));
    ASSERT_EQUAL(cudaMalloc(&second, 5 << 20), cudaErrorMemoryAllocation);
    ASSERT_EQUAL(cudaGetLastError(), cudaErrorMemoryAllocation);
    SUCCEEDS(cudaFree(first));
    SUCCEEDS(cudaMalloc(&second, 5 << 20));
    SUCCEEDS(cudaFree(second));
}

TEST(a_planted_fault_strikes_once_on_its_own_device) {
    (void)vgpu_find()->arm(VGPU_FAIL_ALLOCATION, 1, 4);
    free_kit(make_kit(0), 0);
    const kit tools = make_kit(1);
    void *memory;
    ASSERT_EQUAL(cudaMalloc(&memory, 4), cudaErrorMemoryAllocation);
    ASSERT_EQUAL(cudaGetLastError(), cudaErrorMemoryAllocation);
    ASSERT(!vgpu_find()->arm(VGPU_FAIL_ALLOCATION, 1, 0));

    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, 1, 1);
    ASSERT_EQUAL(increment_with_chevrons(tools.memory, tools.stream), cudaErrorLaunchFailure);
    SUCCEEDS(increment_with_chevrons(tools.memory, tools.stream));
    ASSERT(first_of(tools) == 1);

    (void)vgpu_find()->arm(VGPU_FAIL_STREAM_QUERY, 1, 1);
    ASSERT_EQUAL(cudaStreamQuery(tools.stream), cudaErrorLaunchFailure);
    (void)cudaGetLastError();
    free_kit(tools, 1);
}

TEST(peers_can_be_denied_or_corrupt) {
    const kit far = make_kit(1);
    const kit near = make_kit(0);
    set_first(far, 7);
    int can_access = 1;
    vgpu_find()->set_peers(VGPU_PEERS_DENIED);
    SUCCEEDS(cudaDeviceCanAccessPeer(&can_access, 0, 1));
    ASSERT_EQUAL(can_access, 0);
    ASSERT_EQUAL(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessUnsupported);
    (void)cudaGetLastError();
    SUCCEEDS(cudaMemcpyAsync(near.memory, far.memory, 4, cudaMemcpyDefault, near.stream));
    ASSERT(first_of(near) == 7);

    vgpu_find()->set_peers(VGPU_PEERS_CORRUPT);
    SUCCEEDS(cudaMemcpyPeerAsync(near.memory, 0, far.memory, 1, 4, near.stream));
    ASSERT(first_of(near) == 0 && first_of(far) == 7);
    vgpu_find()->set_peers(VGPU_PEERS_SOUND);
    free_kit(far, 1);
    free_kit(near, 0);
}
