/* Accumulated steps make the update that their rows would make as one batch. */
#include "tests/support/support.h"

static const float class_weights[MLP_CLASSES] = {1, 4, 0.5F, 2};

static rig start_accumulating(int replicas, int steps) {
    rig run = start(mlp(), replicas);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.3,
                                             .momentum = 0.5));
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = steps, .class_weights = class_weights,
                                         .class_weight_count = MLP_CLASSES));
    return run;
}

static void train_in_parts(rig run, rig whole, floats parts, uint64_t seed) {
    batch data = mlp_batch(seed, (int64_t)dot(parts, filled(parts.count, 1)));
    int64_t first = 0;
    for (int64_t i = 0; i < parts.count; i++) {
        int64_t rows = (int64_t)parts.at[i];
        train(run, rows_of(data.x, first, rows), rows_of(data.labels, first, rows));
        first += rows;
    }
    train_on(whole, data);
}

static void assert_same_updates(rig run, rig whole) {
    ASSERT_EQUAL(metrics_of(run).updates, metrics_of(whole).updates);
    ASSERT_NEAR(metrics_of(run).loss, metrics_of(whole).loss, ROUNDING);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(whole).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(whole.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_REPLICAS(uneven_steps_and_flushes) {
    rig run = start_accumulating(replicas, 3);
    rig whole = start_accumulating(1, 1);
    train_in_parts(run, whole, FLOATS(7, 1, 7), 1);
    train_in_parts(run, whole, FLOATS(1, 7, 1), 2);
    assert_same_updates(run, whole);

    set_context("a flush with nothing to apply");
    ASSERT_OK(dp_trainer_flush(run.trainer));
    assert_same_updates(run, whole);

    set_context("a flush after two steps, in which some replicas were always idle");
    train_in_parts(run, whole, FLOATS(1, 1), 3);
    ASSERT_OK(dp_trainer_flush(run.trainer));
    assert_same_updates(run, whole);

    set_context("a full count after a flush");
    train_in_parts(run, whole, FLOATS(7, 7, 7), 4);
    assert_same_updates(run, whole);
}

TEST_IF(an_evaluation_between_steps_disturbs_nothing, !on_multi_gpu()) {
    rig run = start_accumulating(several(), 2);
    rig whole = start_accumulating(1, 1);
    batch data = mlp_batch(1, 10);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    train(run, rows_of(data.x, 0, 4), rows_of(data.labels, 0, 4));
    ASSERT_CLOSE(forward(run, data.x), forward(whole, data.x), ROUNDING);
    train(run, rows_of(data.x, 4, 6), rows_of(data.labels, 4, 6));
    train_on(whole, data);
    assert_same_updates(run, whole);
}

static void backward_of(rig run, floats x) {
    forward(run, column_of(x));
    backward(run, column_of(filled(x.count, 1)));
}

TEST_REPLICAS(backward_adds_until_a_step_or_a_reset) {
    rig run = start(scalar_model(100), replicas);
    use_plain_sgd(&run, 1);
    ASSERT_ALL(all_gradients(run), 0);
    backward_of(run, FLOATS(1, 2, 3));
    ASSERT_ALL(all_gradients(run), 6);
    backward_of(run, FLOATS(4));
    backward_of(run, FLOATS(5, 6, 7));
    ASSERT_ALL(all_gradients(run), 28);
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_ALL(all_parameters(run.module), 72);

    backward_of(run, FLOATS(1, 1, 1));
    ASSERT_ALL(all_gradients(run), 3);
    ASSERT_OK(dp_zero_gradients(run.parallel));
    ASSERT_ALL(all_gradients(run), 0);

    set_gradient(run, "fc.weight", FLOATS(10));
    backward_of(run, FLOATS(1, 2, 3));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_ALL(all_parameters(run.module), 56);
    ASSERT_REPLICAS_AGREE(run);
}
