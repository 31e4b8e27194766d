/* Machines that are not a few whole GPUs on sound links. Each test describes its own, which the
 * virtual GPUs and the library read once, so each runs in a process of its own. */
#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

enum { STEPS = 2 };

static void set(const char *variable, const char *value) {
    ASSERT_EQUAL(setenv(variable, value, 1), 0);
}

static rig train_by(dp_collective expected, const dp_parallel_options *options) {
    rig run = {.module = mlp()};
    ASSERT_OK(dp_parallel_create(run.module, options, &run.parallel));
    OWN(run.parallel);
    ASSERT_EQUAL(info_of(run).collective, expected);
    use_optimizer(&run, COURSE_OPTIMIZER);
    use_trainer(&run, NULL);
    take_steps(run, 0, STEPS);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(STEPS), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
    return run;
}

static dp_status demand_nccl(const char *list) {
    dp_parallel *parallel = NULL;
    const dp_status status = dp_parallel_create(
        mlp(), DP_PARALLEL_OPTIONS(.devices = list, .collective = DP_COLLECTIVE_NCCL), &parallel);
    dp_parallel_destroy(parallel);
    return status;
}

static void assert_nccl_is_used_and_no_direct_copy_is_made(void) {
    const rig run = train_by(DP_COLLECTIVE_NCCL, DP_PARALLEL_OPTIONS(.devices = "cuda:0,cuda:1"));
    dp_tensor *x = mlp_batch(7, COURSE_ROWS).x;
    dp_tensor *resident = moved_to(moved_to(x, dp_cuda(0)), dp_cuda(1));
    ASSERT_SAME_BITS(forward(run, resident), forward(run, x));
    ASSERT_EQUAL(vgpu_find()->usage(0).peer_copies + vgpu_find()->usage(1).peer_copies, 0);
}

TEST(disabling_direct_transfers_avoids_those_that_corrupt) {
    set("VGPU_PEERS", "corrupt");
    set("NCCL_P2P_DISABLE", "1");
    assert_nccl_is_used_and_no_direct_copy_is_made();
}

TEST_EACH(disabling_direct_transfers_avoids_those_that_hang, 2) {
    set("VGPU_PEERS", "hang");
    set(iteration == 0 ? "NCCL_P2P_DISABLE" : "NCCL_P2P_LEVEL", iteration == 0 ? "1" : "LOC");
    assert_nccl_is_used_and_no_direct_copy_is_made();
}

TEST(a_peer_copy_that_hangs_is_reported_with_its_remedy) {
    set("VGPU_PEERS", "hang");
    dp_parallel *parallel = NULL;
    ASSERT(largest_magnitude(values_of(moved_to(mlp_batch(1, 1).x, dp_cuda(0)))) > 0);
    const dp_status status = dp_parallel_create(
        mlp(), DP_PARALLEL_OPTIONS(.devices = "cuda:0,cuda:1", .setup_timeout_ms = 1500),
        &parallel);
    vgpu_find()->set_peers(VGPU_PEERS_SOUND);
    ASSERT_FAILS(status, DP_ERROR_TIMEOUT, "peer copy", "NCCL_P2P_DISABLE=1");
}

TEST(an_nccl_that_would_touch_gpu_0_is_named_and_not_used) {
    set("VGPU_COUNT", "3");
    set("VGPU_NCCL_VERSION", "22304");
    const rig run = train_by(DP_COLLECTIVE_COPIES, DP_PARALLEL_OPTIONS(.devices = "cuda:1,cuda:2"));
    ASSERT_CONTAINS(info_of(run).notice, "NCCL 2.23");
    ASSERT_FAILS(demand_nccl("cuda:1,cuda:2"), DP_ERROR_UNSUPPORTED, "2.23", "2.24");
    ASSERT(!vgpu_find()->usage(0).has_context);
}

TEST(ten_gpus_are_left_the_peer_slots_for_a_ring) {
    enum { GPUS = VGPU_MAX_PEERS + 2 };
    set("VGPU_COUNT", text("%d", GPUS));
    (void)train_by(DP_COLLECTIVE_COPIES,
                   DP_PARALLEL_OPTIONS(.devices = "all", .collective = DP_COLLECTIVE_COPIES));
    /* As NCCL does for the ranks of one process. */
    for (int device = 0; device < GPUS; device++) {
        set_context("device %d", device);
        ASSERT_EQUAL(cudaSetDevice(device), cudaSuccess);
        const cudaError_t error = cudaDeviceEnablePeerAccess((device + 1) % GPUS, 0);
        ASSERT(error == cudaSuccess || error == cudaErrorPeerAccessAlreadyEnabled);
    }
}

TEST(two_slices_of_one_card_train_by_copies) {
    set("VGPU_PCI_BUSES", "3b,3b");
    set("VGPU_PEERS", "denied");
    (void)train_by(DP_COLLECTIVE_COPIES, DP_PARALLEL_OPTIONS(.devices = "cuda:0,cuda:1"));
    ASSERT_FAILS(demand_nccl("MIG-5f00,MIG-5f01"), DP_ERROR_UNSUPPORTED, "MIG slices");
}

TEST(sums_are_kept_from_the_nvswitch_unless_it_is_allowed) {
    rig run = train_by(DP_COLLECTIVE_NCCL, DP_PARALLEL_OPTIONS(.devices = "cuda:0,cuda:1"));
    ASSERT(vgpu_find()->usage(0).all_reduces > 0);
    ASSERT_EQUAL(vgpu_find()->usage(0).plain_sums, 0);
    stop(&run);
    const rig allowed = train_by(DP_COLLECTIVE_NCCL,
                                 DP_PARALLEL_OPTIONS(.devices = "cuda:0,cuda:1", .allow_nvls = 1));
    ASSERT(vgpu_find()->usage(0).plain_sums > 0);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(allowed.module));
}
