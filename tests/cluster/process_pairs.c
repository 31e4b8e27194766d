/* Two processes on one virtual GPU each, joined by NCCL and a socket. The test is the survivor, and
 * its child is the peer. Over NVLink and shared memory, a peer that aborts still lets the
 * survivor's collectives finish, with data that is stale in whole or in part. */
#include "tests/faults/support/churn.h"
#include "tests/faults/support/course.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GOOD_STEPS = 2, PEER = 1 };

static int rank;
static int link_end;
static pid_t peer;

static dp_status all_gather(void *user, const void *own, void *all, size_t bytes,
                            int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    memcpy((char *)all + (size_t)rank * bytes, own, bytes);
    const bool passed = send(link_end, own, bytes, MSG_NOSIGNAL) == (ssize_t)bytes &&
                        recv(link_end, (char *)all + (size_t)(1 - rank) * bytes, bytes,
                             MSG_WAITALL) == (ssize_t)bytes;
    return passed ? DP_OK : dp_callback_error("the link broke");
}

/* Returns in both processes. */
static rig start_pair(dp_parallel_options options, int64_t peer_s_timeout_ms) {
    int ends[2];
    ASSERT_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    peer = fork();
    ASSERT(peer >= 0);
    rank = peer == 0 ? PEER : 0;
    ASSERT(rank != PEER || prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    link_end = ends[rank];
    ASSERT_EQUAL(close(ends[1 - rank]), 0);
    ASSERT_OK(dp_cluster_create(
        DP_CLUSTER_OPTIONS(.rank = rank, .process_count = 2, .all_gather = all_gather),
        &options.cluster));
    options.size = sizeof options;
    options.devices = text("cuda:%d", rank);
    options.timeout_ms = rank == PEER ? peer_s_timeout_ms : 20000;
    const rig run = start_course(mlp(), &options);
    dp_cluster_destroy(options.cluster);
    return run;
}

static dp_status take_step(rig run, int step) {
    const batch whole = mlp_batch((uint64_t)step + 1, COURSE_ROWS);
    const int64_t first = rank == PEER ? COURSE_ROWS / 2 : 0;
    const int64_t rows = rank == PEER ? COURSE_ROWS - first : COURSE_ROWS / 2;
    return try_batch(run,
                     (batch){rows_of(whole.x, first, rows), rows_of(whole.labels, first, rows)});
}

static void take_good_steps(rig run) {
    for (int step = 0; step < GOOD_STEPS; step++) {
        ASSERT_OK(take_step(run, step));
    }
}

/* The peer's process ends here, once the survivor has its result. */
static void part(bool as_expected) {
    char byte = 0;
    int status = -1;
    if (rank == PEER) {
        (void)recv(link_end, &byte, 1, 0);
        _exit(as_expected ? 0 : 1);
    }
    ASSERT_EQUAL(close(link_end), 0);
    ASSERT_EQUAL(waitpid(peer, &status, 0), peer);
    ASSERT_EQUAL(status, 0);
}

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
