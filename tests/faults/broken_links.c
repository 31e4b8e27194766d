/* GPUs that cannot exchange data, or that fail in the middle of a step. */
#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <unistd.h>

enum { GOOD_STEPS = 2 };

static rig start_and_train(int64_t timeout_ms) {
    const rig run = start_course(
        mlp(), DP_PARALLEL_OPTIONS(.devices = devices(several()), .timeout_ms = timeout_ms));
    take_steps(run, 0, GOOD_STEPS);
    ASSERT_OK(dp_synchronize(run.parallel));
    return run;
}

static void plant(vgpu_fault fault, int replica) {
    (void)vgpu_find()->arm(fault, device_at(replica).index, 1);
}

static const struct {
    vgpu_fault fault;
    int replica;
    dp_status status;
    const char *words;
} breakdowns[] = {
    {VGPU_FAIL_COLLECTIVE, 0, DP_ERROR_COLLECTIVE, VGPU_NCCL_FAILURE_TEXT},
    {VGPU_FAIL_COLLECTIVE_LATER, 1, DP_ERROR_COLLECTIVE, VGPU_NCCL_FAILURE_TEXT},
    {VGPU_FAIL_LAUNCH, 0, DP_ERROR_DEVICE, "launch failure"},
};

/* The deadline is a minute, so these pass only if the others are told rather than left to wait. */
TEST_EACH(a_rank_that_fails_frees_the_others, COUNT_OF(breakdowns)) {
    const int replica = breakdowns[iteration].replica;
    rig run = start_and_train(0);
    plant(breakdowns[iteration].fault, replica);
    const double started = seconds_now();
    ASSERT_FAILS(try_step(run, GOOD_STEPS), breakdowns[iteration].status,
                 breakdowns[iteration].words, label_of(device_at(replica)));
    assert_ended_after(&run, breakdowns[iteration].status, GOOD_STEPS);
    ASSERT(seconds_now() - started < 30);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

/* BatchNorm's exchange, which stalls, has a communicator of its own. */
TEST(both_of_a_rank_s_communicators_are_aborted) {
    dp_module *net = empty_module(1);
    dp_value x =
        dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), MLP_HIDDEN);
    dp_output(net, "logits", dp_linear(net, "fc2", dp_batch_norm(net, "bn", x, NULL), MLP_CLASSES));
    rig run = start_course(net, DP_PARALLEL_OPTIONS(.devices = devices(several())));
    take_steps(run, 0, GOOD_STEPS);
    const floats before = all_parameters(net);
    plant(VGPU_FAIL_COLLECTIVE_LATER, 1);
    ASSERT_FAILS(try_step(run, GOOD_STEPS), DP_ERROR_COLLECTIVE, VGPU_NCCL_FAILURE_TEXT);
    ASSERT_SAME_BITS(all_parameters(net), before);
    stop(&run);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(nccl_s_failure_to_start_is_explained) {
    plant(VGPU_FAIL_NCCL_START, 1);
    dp_parallel *parallel = NULL;
    const double started = seconds_now();
    ASSERT_FAILS(dp_parallel_create(
                     mlp(),
                     DP_PARALLEL_OPTIONS(.devices = devices(several()), .setup_timeout_ms = 60000),
                     &parallel),
                 DP_ERROR_COLLECTIVE, VGPU_NCCL_FAILURE_TEXT, "/dev/shm");
    ASSERT(seconds_now() - started < 30);
    ASSERT(parallel == NULL);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

/* A handle waits for NCCL's abort no longer than its deadline, which a busy GPU can outlast. What
 * it holds is then released in the background. */
static void assert_all_is_released(void) {
    const double due = seconds_now() + 3 * VGPU_SLOW_ABORT_SECONDS;
    while (vgpu_live_objects() != 0 && seconds_now() < due) {
        (void)usleep(10000);
    }
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

/* These are last, when other processes have started up: honest steps must meet the deadline too. */
TEST(a_collective_that_never_ends_meets_its_deadline) {
    rig run = start_and_train(2000);
    plant(VGPU_STALL_COLLECTIVE, 1);
    const double started = seconds_now();
    ASSERT_FAILS(try_step(run, GOOD_STEPS), DP_ERROR_TIMEOUT, label_of(device_at(0)),
                 label_of(device_at(1)), "IOMMU", "ACS");
    ASSERT(seconds_now() - started < 3);
    assert_ended_after(&run, DP_ERROR_TIMEOUT, GOOD_STEPS);
    assert_all_is_released();
}

TEST(a_slow_abort_delays_the_release_and_not_the_caller) {
    rig run = start_and_train(2000);
    plant(VGPU_STALL_COLLECTIVE, 1);
    plant(VGPU_SLOW_ABORT, 1);
    ASSERT_FAILS(try_step(run, GOOD_STEPS), DP_ERROR_TIMEOUT, "has not returned");
    stop(&run);
    ASSERT(vgpu_live_objects() > 0);
    assert_all_is_released();
}
