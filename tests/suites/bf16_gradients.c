/* Gradients that travel in bf16. */
#include "tests/support/support.h"

static rig start_rounding(dp_module *net, const char *list, int64_t bucket_bytes) {
    return start_with(net, DP_PARALLEL_OPTIONS(.devices = list, .bf16_gradients = 1,
                                               .bucket_bytes = bucket_bytes));
}

static floats rounded(floats values) {
    return values_of(tensor_on(dp_cpu(), DP_BF16, DP_SHAPE(values.count), values));
}

static void check_step(rig run, int64_t rows, int32_t accumulate) {
    set_context("%d rows, accumulate %d", (int)rows, accumulate);
    rig single = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rig *both[] = {&run, &single};
    for (int i = 0; i < 2; i++) {
        use_optimizer(both[i], DP_OPTIMIZER_OPTIONS(.learning_rate = DP_ZERO, .clip_norm = 1e9));
        use_trainer(both[i], DP_TRAINER_OPTIONS(.keep_gradients = 1, .accumulate = accumulate));
        for (int step = 0; step < accumulate; step++) {
            train_on(*both[i], mlp_batch((uint64_t)step, rows));
        }
    }
    ASSERT_NEAR(metrics_of(run).loss, metrics_of(single).loss, ROUNDING);
    ASSERT_NEAR(metrics_of(run).gradient_norm, metrics_of(single).gradient_norm, BF16_TOLERANCE);
    ASSERT_CLOSE(all_gradients(run), all_gradients(single), BF16_TOLERANCE);
    ASSERT_REPLICA_GRADIENTS_AGREE(run);
    release(run.trainer);
    release(run.optimizer);
}

/* 1001 is no number of bf16's, so a denominator that was rounded would show in the loss. */
TEST_EACH(the_gradients_are_close_and_the_loss_is_exact, 2) {
    const rig run = start_rounding(mlp(), devices(several()), iteration == 0 ? 0 : 64);
    check_step(run, 1001, 1);
    check_step(run, 1, 1);
    check_step(run, 7, 3);
}

TEST_IF(they_pass_through_the_host, on_gpus()) {
    check_step(start_rounding(mlp(), text("%s,cpu", devices(1)), 64), 1001, 1);
}

/* Each replica has one row, and all but the first and the last have zeros. */
TEST(each_term_is_rounded_and_so_is_the_sum) {
    enum { WIDTH = 300 };
    const int rows = several();
    const rig run = start_rounding(bias_model(WIDTH), devices(rows), 0);
    rng random = {1};
    const floats first = random_floats(&random, WIDTH);
    const floats last = random_floats(&random, WIDTH);
    dp_tensor *gradient = tensor_of(
        DP_SHAPE(rows, WIDTH), joined(joined(first, filled((int64_t)(rows - 2) * WIDTH, 0)), last));
    forward(run, gradient);
    backward(run, gradient);
    ASSERT_SAME_BITS(gradient_of(run, "bias"), rounded(plus(rounded(first), rounded(last))));
}

TEST(training_follows_one_device_with_half_the_traffic) {
    rig runs[] = {start_rounding(mlp_with(MLP_INPUTS, 512, MLP_CLASSES), devices(several()), 4096),
                  start(mlp_with(MLP_INPUTS, 512, MLP_CLASSES), 1)};
    const floats initial = all_parameters(runs[0].module);
    floats changes[2];
    for (int i = 0; i < 2; i++) {
        use_plain_sgd(&runs[i], 0.01);
        use_trainer(&runs[i], NULL);
        for (uint64_t step = 0; step < 5; step++) {
            train_on(runs[i], mlp_batch(step, step == 2 ? 1 : 11));
        }
        changes[i] = plus(all_parameters(runs[i].module), scaled(initial, -1));
    }
    ASSERT_CLOSE(changes[0], changes[1], BF16_TOLERANCE);
    ASSERT_REPLICAS_AGREE(runs[0]);
    ASSERT_NEAR((double)usage_of(runs[0], 0).gradient_bytes_reduced,
                5.0 * 2 * (double)initial.count, 0.05);
}

TEST(one_replica_rounds_nothing) {
    rig runs[] = {start_rounding(mlp(), devices(1), 0), start(mlp(), 1)};
    for (int i = 0; i < 2; i++) {
        use_optimizer(&runs[i], DP_OPTIMIZER_OPTIONS(.clip_norm = 1));
        use_trainer(&runs[i], NULL);
        train_on(runs[i], mlp_batch(1, 5));
    }
    ASSERT_SAME_BITS(all_parameters(runs[0].module), all_parameters(runs[1].module));
}

TEST(a_gradient_that_is_not_finite_is_still_skipped) {
    rig run = start_rounding(mlp(), devices(several()), 0);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.skip_nonfinite = 1));
    use_trainer(&run, NULL);
    const floats before = all_parameters(run.module);
    const batch data = mlp_batch(1, 7);
    ((float *)dp_tensor_data(data.x))[7 * MLP_INPUTS - 1] = NAN;
    train_on(run, data);
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 1);
    ASSERT_SAME_BITS(all_parameters(run.module), before);
}
