/* A GPU's memory: each allocation may fail, and a steady step makes none. */
#include "tests/faults/support/scarcity.h"
#include "tests/virtual_gpus/virtual_gpus.h"

static bool arm_replica_1(int64_t nth) {
    return vgpu_find()->arm(VGPU_FAIL_ALLOCATION, device_at(1).index, nth);
}

static void limit_replica_1(int64_t bytes) {
    const int device = device_at(1).index;
    const int64_t used = vgpu_find()->usage(device).memory_bytes;
    vgpu_find()->set_memory(device, bytes == 0 ? 0 : used + bytes);
}

TEST(each_allocation_on_replica_1_can_fail_and_be_retried) {
    const allocator gpu = {arm_replica_1, vgpu_live_objects, label_of(device_at(1))};
    ASSERT(fail_each_allocation_and_retry(&gpu, devices(several())) > 10);
}

TEST(a_smaller_batch_works_after_memory_ran_out) {
    halve_the_batch_until_it_fits(limit_replica_1, several(), label_of(device_at(1)));
}

TEST(freeing_a_tensor_needs_no_room_on_its_gpu) {
    dp_tensor *tensor = zeros_on(device_at(1), DP_F32, DP_SHAPE(8));
    (void)arm_replica_1(1);
    release(tensor);
    ASSERT(arm_replica_1(0));
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(steady_steps_allocate_nothing_and_reduce_through_nccl) {
    enum { WARM_STEPS = 4, STEPS = 5 };
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several())));
    take_steps(run, 0, WARM_STEPS);
    ASSERT_OK(dp_synchronize(run.parallel));
    vgpu_usage before[VGPU_MAX_DEVICES] = {0};
    for (int device = 0; device < several(); device++) {
        before[device] = vgpu_find()->usage(device);
    }
    take_steps(run, WARM_STEPS, WARM_STEPS + STEPS);
    const floats weights = all_parameters(run.module);
    ASSERT_CLOSE(weights, weights_after(WARM_STEPS + STEPS), ROUNDING);
    for (int device = 0; device < several(); device++) {
        const vgpu_usage after = vgpu_find()->usage(device);
        ASSERT_EQUAL(after.created, before[device].created);
        ASSERT_EQUAL(after.device_synchronizations, before[device].device_synchronizations);
        ASSERT_EQUAL(after.peer_copies, before[device].peer_copies);
        ASSERT(after.all_reduces - before[device].all_reduces >= STEPS);
        ASSERT(after.all_reduce_bytes - before[device].all_reduce_bytes >=
               STEPS * weights.count * (int64_t)sizeof(float));
    }
}

TEST(a_data_set_that_finds_no_room_stays_on_the_host_if_it_may) {
    const rig run = start(mlp(), 1);
    const batch data = mlp_batch(1, 8);
    const int64_t objects = vgpu_live_objects();
    dp_loader *loader = NULL;
    (void)vgpu_find()->arm(VGPU_FAIL_ALLOCATION, device_at(0).index, 2);
    ASSERT_FAILS(dp_loader_create(run.parallel, &data.x, 1,
                                  DP_LOADER_OPTIONS(.residence = DP_RESIDENCE_DEVICE), &loader),
                 DP_ERROR_OUT_OF_MEMORY, label_of(device_at(0)));
    ASSERT_EQUAL(vgpu_live_objects(), objects);
    (void)vgpu_find()->arm(VGPU_FAIL_ALLOCATION, device_at(0).index, 2);
    loader = loader_for(run, &data.x, 1,
                        DP_LOADER_OPTIONS(.in_order = 1, .residence = DP_RESIDENCE_DEVICE_IF_FITS));
    ASSERT_DEVICE(loader_info(loader).device, dp_cpu());
    ASSERT_SAME_BITS(values_of(next_batch(loader).tensors[0]), values_of(data.x));
}
