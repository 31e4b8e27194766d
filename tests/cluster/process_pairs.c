/* What needs processes that each have a GPU and a context of their own. */
#include "tests/cluster/pair.h"
#include "tests/faults/support/churn.h"

#include <stdlib.h>

/* NCCL's abort waits for every graph that has captured the communicator, and this one is running.
 */
TEST_EACH(a_captured_step_that_the_peer_never_joins_is_aborted, 2) {
    rig run = start_pair((dp_parallel_options){0}, 0);
    if (iteration == 1) {
        use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.sharded = 1, .bf16_weights = 1));
        use_trainer(&run, NULL);
    }
    take_good_steps(run);
    const int64_t calls = vgpu_find()->usage(rank).all_reduces;
    ASSERT_OK(take_step(run, GOOD_STEPS));
    ASSERT_EQUAL(vgpu_find()->usage(rank).all_reduces, calls);
    const floats good = all_parameters(run.module);
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, PEER, 2);
    const dp_status status = take_step(run, GOOD_STEPS + 1);
    part(status == DP_ERROR_DEVICE);
    ASSERT(status == DP_ERROR_COLLECTIVE || status == DP_ERROR_TIMEOUT);
    ASSERT_SAME_BITS(all_parameters(run.module), good);
    release_owned();
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(slices_of_one_card_in_two_processes_do_without_nccl) {
    ASSERT_EQUAL(setenv("VGPU_PCI_BUSES", "3b,3b", 1), 0);
    const rig run = start_pair((dp_parallel_options){0}, 0);
    take_good_steps(run);
    part(true);
    ASSERT_EQUAL(info_of(run).collective, DP_COLLECTIVE_CLUSTER);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(GOOD_STEPS), ROUNDING);
}

/* Here each GPU has a context of its own, as real ones do. */
TEST(steps_of_changing_sizes_finish_while_each_process_allocates_and_frees) {
    const rig run = start_pair((dp_parallel_options){0}, 20000);
    const rig alone = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1));
    churn *host = start_churn(dp_cuda(rank));
    for (int step = 0; step < 12; step++) {
        const int64_t rows = 3 + step % 4 * 5;
        const batch whole = mlp_batch((uint64_t)step, 2 * rows);
        ASSERT_OK(try_batch(run, (batch){rows_of(whole.x, rank * rows, rows),
                                         rows_of(whole.labels, rank * rows, rows)}));
        train_on(alone, whole);
    }
    const bool churned = stop_churn(host) > 0;
    part(churned);
    ASSERT(churned);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(alone.module), ROUNDING);
}
