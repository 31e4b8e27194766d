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

TEST(a_refusal_does_not_outlive_the_rows_that_caused_it) {
    static const int64_t too_few[] = {1, 0, 0};
    static const int64_t enough[] = {4, 0, 0};
    dp_module *net = empty_module(1);
    dp_value x = dp_batch_norm(net, "bn", dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), NULL);
    dp_output(net, "logits", dp_linear(net, "fc", x, MLP_CLASSES));
    rig run = join(net, (dp_parallel_options){0});
    equip(&run, 1);
    train_on(run, own_batch(mlp_batch(1, total_of(enough)), enough));
    const batch refused = own_batch(mlp_batch(1, total_of(too_few)), too_few);
    ASSERT_REFUSED(dp_train_step(run.trainer, &refused.x, &refused.labels), "the batch has one");
    train_on(run, own_batch(mlp_batch(1, total_of(enough)), enough));
    ASSERT_EQUAL(metrics_of(run).updates, 2);
}

TEST(a_new_average_starts_from_the_weights_that_another_process_has_set) {
    static const int64_t rows[] = {4, 4, 4};
    rig run = join(model(), (dp_parallel_options){0});
    ASSERT_OK(dp_set_frozen(run.module, "fc.bias", 1));
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.average_decay = 0.9));
    use_trainer(&run, NULL);
    for (int step = 0; step < 3; step++) {
        ASSERT_OK(dp_set_frozen(run.module, "fc.bias", step < 2));
        if (step == 2 && own_rank() == 0) {
            set_parameter(run.module, "fc.bias", FLOATS(10, 20, 30, 40));
        }
        train_on(run, own_batch(mlp_batch(1, total_of(rows)), rows));
    }
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_CLOSE(parameter_of(run.module, "fc.bias"), FLOATS(10, 20, 30, 40), 1e-3);
    assert_processes_agree(run);
}

/* Both stages reduce during backward, and every new number of rows brings a warm-up. */
TEST_IF(stages_warm_up_in_the_same_order_in_every_process, on_gpus()) {
    dp_module *nets[2];
    for (int i = 0; i < 2; i++) {
        nets[i] = empty_module(1);
        dp_value x = dp_input(nets[i], "x", DP_F32, DP_SHAPE(MLP_INPUTS));
        for (int32_t layer = 0; layer < 4; layer++) {
            dp_set_stage(nets[i], i == 0 ? layer / 2 : 0);
            x = dp_linear(nets[i], text("fc%d", layer), dp_tanh(nets[i], x), MLP_CLASSES);
        }
        dp_output(nets[i], "logits", x);
    }
    rig run = join(nets[0], (dp_parallel_options){.devices = devices(2), .bucket_bytes = 1});
    rig single = start_alone(nets[1]);
    equip(&run, 1);
    equip(&single, 1);
    for (int64_t count = 1; count < 4; count++) {
        const int64_t rows[] = {count, 2, 0};
        train_on(run, own_batch(mlp_batch(1, total_of(rows)), rows));
        train_on(single, mlp_batch(1, total_of(rows)));
    }
    assert_matches(run, single);
}
