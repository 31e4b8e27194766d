/* One row runs on the first listed device, and idle replicas add nothing left over. */
#include "tests/support/support.h"

static void assert_only_the_first_ran(rig run, const uint64_t *rows_before, uint64_t rows) {
    for (int32_t i = 0; i < several(); i++) {
        ASSERT_DEVICE(usage_of(run, i).device, device_at(i));
        ASSERT_EQUAL(usage_of(run, i).rows - rows_before[i], i == 0 ? rows : 0);
    }
}

static void train_both(rig run, rig single, batch data) {
    train_on(run, data);
    train_on(single, data);
    ASSERT_NEAR(metrics_of(run).loss, metrics_of(single).loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

TEST(one_row_after_a_full_batch) {
    rig run = start_training(mlp(), several());
    rig single = start_training(mlp(), 1);
    train_both(run, single, mlp_batch(1, 8));
    uint64_t rows_before[DP_MAX_DEVICES] = {0};
    for (int32_t i = 0; i < several(); i++) {
        rows_before[i] = usage_of(run, i).rows;
    }

    batch one = mlp_batch(2, 1);
    train_both(run, single, one);
    assert_only_the_first_ran(run, rows_before, 1);

    ASSERT_CLOSE(forward(run, one.x), forward(single, one.x), ROUNDING);
    assert_only_the_first_ran(run, rows_before, 2);
    dp_tensor *gradient = tensor_of(DP_SHAPE(1, MLP_CLASSES), FLOATS(1, -2, 3, 0.5));
    backward(run, gradient);
    backward(single, gradient);
    ASSERT_CLOSE(all_gradients(run), all_gradients(single), ROUNDING);
    ASSERT_REPLICA_GRADIENTS_AGREE(run);

    ASSERT_OK(dp_zero_gradients(run.parallel));
    ASSERT_OK(dp_zero_gradients(single.parallel));
    train_both(run, single, mlp_batch(3, 8));
}
