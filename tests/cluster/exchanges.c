/* A training step takes one exchange on the host while every process keeps its number of rows. */
#include "tests/cluster/member.h"

#include <mpi.h>

static int exchanges;

static dp_status count_and_gather(void *user, const void *own, void *all, size_t bytes,
                                  int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    exchanges++;
    int result =
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    return result == MPI_SUCCESS ? DP_OK : dp_callback_error("MPI_Allgather failed");
}

/* Its masks depend on where a process's rows lie in the batch. */
static dp_module *model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_dropout(net, dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), 0.25);
    dp_output(net, "logits", dp_linear(net, "fc", x, MLP_CLASSES));
    return net;
}

static int exchanges_for(rig run, rig single, const int64_t *rows) {
    static uint64_t seed;
    const batch whole = mlp_batch(++seed, total_of(rows));
    exchanges = 0;
    train_on(run, own_batch(whole, rows));
    const int counted = exchanges;
    train_on(single, whole);
    ASSERT_NEAR(metrics_of(run).loss, metrics_of(single).loss, ROUNDING);
    return counted;
}

TEST(a_step_like_the_last_takes_one_exchange) {
    static const int64_t even[] = {4, 4, 4};
    static const int64_t first_has_more[] = {6, 4, 4};
    static const int64_t second_has_none[] = {6, 0, 4};
    dp_cluster *cluster = NULL;
    ASSERT_OK(
        dp_cluster_create(DP_CLUSTER_OPTIONS(.rank = own_rank(), .process_count = process_count(),
                                             .all_gather = count_and_gather),
                          &cluster));
    rig run = join(model(), (dp_parallel_options){.cluster = cluster});
    dp_cluster_destroy(cluster);
    rig single = start_alone(model());
    equip(&run, 1);
    equip(&single, 1);
    /* Without NCCL, the gradients take one more. */
    const int sums = info_of(run).collective == DP_COLLECTIVE_CLUSTER;
    exchanges_for(run, single, even);
    ASSERT_EQUAL(exchanges_for(run, single, even), 1 + sums);
    ASSERT_EQUAL(exchanges_for(run, single, first_has_more), 2 + sums);
    ASSERT_EQUAL(exchanges_for(run, single, second_has_none), 2 + sums);
    ASSERT_EQUAL(exchanges_for(run, single, second_has_none), 1 + sums);

    ASSERT_OK(dp_set_learning_rate(run.optimizer, 0.02));
    ASSERT_OK(dp_set_learning_rate(single.optimizer, 0.02));
    ASSERT_EQUAL(exchanges_for(run, single, second_has_none), 1 + sums);

    if (own_rank() == 1) {
        set_parameter(run.module, "fc.bias", FLOATS(1, 2, 3, 4));
    }
    set_parameter(single.module, "fc.bias", FLOATS(1, 2, 3, 4));
    ASSERT(exchanges_for(run, single, second_has_none) > 2 + sums);
    assert_matches(run, single);
}
