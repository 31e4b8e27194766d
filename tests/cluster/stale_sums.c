/* Over NVLink and shared memory, a peer that aborts still lets the survivor's collectives finish,
 * with data that is stale in whole or in part. */
#include "tests/cluster/pair.h"

#include <string.h>

/* A survivor that has found stale sums aborts at once, which its peer may or may not yet see. */
static bool went_on_or_saw_the_abort(dp_status status) {
    return status == DP_OK || status == DP_ERROR_COLLECTIVE;
}

static void assert_nothing_was_applied(rig run, dp_status status, int good_steps) {
    ASSERT_CLOSE(all_parameters(run.module), weights_after(good_steps), ROUNDING);
    ASSERT_EQUAL(status, DP_ERROR_COLLECTIVE);
    ASSERT_EQUAL(info_of(run).failure, DP_ERROR_COLLECTIVE);
}

/* Faults are planted as NCCL is called, which is at every step only if none is captured. Otherwise
 * it is last called in the second. */
TEST_EACH(the_sums_of_an_earlier_step_are_not_applied, 2) {
    const int good_steps = iteration == 0 ? GOOD_STEPS : 1;
    const rig run = start_pair((dp_parallel_options){.eager = iteration == 0}, 0);
    vgpu_find()->set_sums(rank, VGPU_SUMS_RECORDED);
    for (int step = 0; step < good_steps; step++) {
        ASSERT_OK(take_step(run, step));
    }
    vgpu_find()->set_sums(rank, rank == PEER ? VGPU_SUMS_FRESH : VGPU_SUMS_STALE);
    const dp_status status = take_step(run, good_steps);
    ASSERT(rank == PEER || status == DP_OK || strstr(dp_last_error(), "gave up") != NULL);
    part(went_on_or_saw_the_abort(status));
    assert_nothing_was_applied(run, status, good_steps);
}

/* The step summary, at the bucket's end, arrives fresh and whole. */
TEST(sums_that_an_abort_spoiled_in_part_are_not_applied) {
    const rig run = start_pair((dp_parallel_options){.eager = 1}, 4000);
    take_good_steps(run);
    (void)vgpu_find()->arm(VGPU_STALL_AND_SIGNAL, PEER, 1);
    const dp_status status = take_step(run, GOOD_STEPS);
    part(status == DP_ERROR_TIMEOUT);
    assert_nothing_was_applied(run, status, GOOD_STEPS);
}

/* A sharded update has only the one confirmation, after its gather. */
TEST(a_sharded_update_from_stale_sums_is_not_adopted) {
    rig run = start_pair((dp_parallel_options){.eager = 1}, 0);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.sharded = 1));
    use_trainer(&run, NULL);
    vgpu_find()->set_sums(rank, VGPU_SUMS_RECORDED);
    take_good_steps(run);
    const floats good = all_parameters(run.module);
    vgpu_find()->set_sums(rank, rank == PEER ? VGPU_SUMS_FRESH : VGPU_SUMS_STALE);
    const dp_status status = take_step(run, GOOD_STEPS);
    part(went_on_or_saw_the_abort(status));
    ASSERT_EQUAL(status, DP_ERROR_COLLECTIVE);
    ASSERT_SAME_BITS(all_parameters(run.module), good);
}

TEST(a_stale_all_reduce_of_the_caller_s_tensors_is_an_error) {
    const rig run = start_pair((dp_parallel_options){0}, 0);
    dp_tensor *tensor = tensor_on(dp_cuda(rank), DP_F32, DP_SHAPE(3), FLOATS(1, 2, 3));
    vgpu_find()->set_sums(rank, VGPU_SUMS_RECORDED);
    ASSERT_OK(dp_all_reduce(run.parallel, &tensor));
    ASSERT_SAME_BITS(values_of(tensor), FLOATS(2, 4, 6));
    vgpu_find()->set_sums(rank, rank == PEER ? VGPU_SUMS_FRESH : VGPU_SUMS_STALE);
    const dp_status status = dp_all_reduce(run.parallel, &tensor);
    part(went_on_or_saw_the_abort(status));
    ASSERT_EQUAL(status, DP_ERROR_COLLECTIVE);
}
