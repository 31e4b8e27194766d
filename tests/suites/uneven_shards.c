/* The loss is a mean over the whole batch, however its rows fall among the replicas. */
#include "tests/support/support.h"

static rig start_scalar_regression(int replicas, int accumulate) {
    rig run = start(scalar_model(1), replicas);
    use_plain_sgd(&run, 0.03);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR,
                                         .accumulate = accumulate, .keep_gradients = 1));
    return run;
}

static void regress_to_zero(rig run, floats x) {
    train(run, column_of(x), column_of(filled(x.count, 0)));
}

/* A mean of two shards' means would give a loss of 5.75 and a gradient of 11.5. */
static void assert_mean_over_one_two_three(rig run) {
    ASSERT_NEAR(metrics_of(run).loss, 14.0 / 3, 1e-6);
    ASSERT_EQUAL(metrics_of(run).updates, 1);
    ASSERT_CLOSE(gradient_of(run, "fc.weight"), FLOATS(28.0 / 3), 1e-6);
    ASSERT_CLOSE(parameter_of(run.module, "fc.weight"), FLOATS(1 - 0.28), 1e-6);
    ASSERT_REPLICA_GRADIENTS_AGREE(run);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_REPLICAS(three_rows_over_any_replicas) {
    rig run = start_scalar_regression(replicas, 1);
    regress_to_zero(run, FLOATS(1, 2, 3));
    assert_mean_over_one_two_three(run);
}

TEST_REPLICAS(uneven_micro_batches_are_reduced_once) {
    rig run = start_scalar_regression(replicas, 2);
    regress_to_zero(run, FLOATS(1, 2));
    ASSERT_EQUAL(metrics_of(run).updates, 0);
    ASSERT_EQUAL(usage_of(run, 0).gradient_bytes_reduced, 0);
    ASSERT_ALL(parameter_of(run.module, "fc.weight"), 1);

    regress_to_zero(run, FLOATS(3));
    assert_mean_over_one_two_three(run);
    uint64_t reduced = usage_of(run, 0).gradient_bytes_reduced;
    ASSERT_EQUAL(reduced > 0, replicas > 1);

    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .keep_gradients = 1));
    regress_to_zero(run, FLOATS(1, 2, 3));
    ASSERT_OK(dp_synchronize(run.parallel));
    ASSERT_EQUAL(usage_of(run, 0).gradient_bytes_reduced, 2 * reduced);
}

static floats parameters_after_training(int replicas, bool keeps_gradients) {
    rig run = start_training(mlp(), replicas);
    use_trainer(
        &run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_CROSS_ENTROPY, .keep_gradients = keeps_gradients));
    for (uint64_t step = 0; step < 20; step++) {
        train_on(run, mlp_batch(step, step % 2 == 0 ? 23 : 5));
    }
    ASSERT_REPLICAS_AGREE(run);
    return all_parameters(run.module);
}

/* So many on one GPU wait for each other through the first, in a shared update or an all-reduce. */
TEST_EACH(seven_replicas_on_one_device_train_as_one_does, by_placement(2, 2, 0)) {
    const floats expected = parameters_after_training(1, iteration);
    ASSERT_CLOSE(parameters_after_training(7, iteration), expected, ROUNDING);
}
