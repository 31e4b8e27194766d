/* On request, an update whose gradients are not finite is skipped, counted and forgotten. */
#include "tests/support/support.h"

enum { ROWS = 8 };

static rig start_skipping(int replicas, int accumulate) {
    rig run = start(mlp(), replicas);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.05, .epsilon = 1e-2,
                                             .weight_decay = 0.1, .skip_nonfinite = 1));
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = accumulate));
    return run;
}

/* Only the last replica sees the bad row. */
static batch poisoned_batch(float poison) {
    batch data = mlp_batch(9, ROWS);
    ((float *)dp_tensor_data(data.x))[ROWS * MLP_INPUTS - 1] = poison;
    return data;
}

static void train_both(rig run, rig clean, uint64_t seed) {
    train_on(run, mlp_batch(seed, ROWS));
    train_on(clean, mlp_batch(seed, ROWS));
}

static void assert_no_trace(rig run, rig clean, int64_t skipped) {
    dp_metrics metrics = metrics_of(run);
    ASSERT_EQUAL(metrics.skipped_updates, skipped);
    ASSERT_EQUAL(metrics.last_skipped, 0);
    ASSERT_EQUAL(metrics.updates, metrics_of(clean).updates);
    ASSERT_NEAR(metrics.mean_loss, metrics_of(clean).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(clean.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_REPLICAS(a_skipped_step_leaves_no_trace) {
    rig run = start_skipping(replicas, 1);
    rig clean = start_skipping(1, 1);
    train_both(run, clean, 1);
    floats before = all_parameters(run.module);
    train_on(run, poisoned_batch(NAN));
    ASSERT_EQUAL(metrics_of(run).last_skipped, 1);
    ASSERT_SAME_BITS(all_parameters(run.module), before);

    train_on(run, poisoned_batch(INFINITY));
    train_both(run, clean, 2);
    train_on(run, mlp_batch(3, 1));
    train_on(clean, mlp_batch(3, 1));
    assert_no_trace(run, clean, 2);
}

TEST_IF(one_bad_step_skips_its_whole_accumulation, !on_multi_gpu()) {
    rig run = start_skipping(several(), 2);
    rig clean = start_skipping(1, 2);
    train_on(run, poisoned_batch(NAN));
    train_on(run, mlp_batch(1, ROWS));
    train_both(run, clean, 2);
    train_both(run, clean, 3);
    assert_no_trace(run, clean, 1);
}

TEST_IF(an_optimizer_step_skips_too, !on_multi_gpu()) {
    rig run = start(bias_model(2), 2);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 1,
                                             .clip_norm = 1, .skip_nonfinite = 1));
    set_gradient(run, "bias", FLOATS(1, -INFINITY));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 1);
    ASSERT_ALL(all_parameters(run.module), 0);

    set_context("a finite gradient whose square is too large for fp32");
    set_gradient(run, "bias", FLOATS(3e25, 4e25));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 1);
    ASSERT_CLOSE(all_parameters(run.module), FLOATS(-0.6, -0.8), 1e-6);
}

TEST_IF(nothing_is_skipped_unless_asked, !on_multi_gpu()) {
    rig run = start_training(mlp(), 2);
    train_on(run, poisoned_batch(NAN));
    ASSERT(isnan(metrics_of(run).loss));
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 0);
    ASSERT(isnan(parameter_of(run.module, "fc2.bias").at[0]));
}
