/* A bad label on a GPU is found there, and holds back its step and those queued behind it. */
/* Placements: gpu multi_gpu */
#include "tests/support/support.h"

enum { ROWS = 8 };

static void train_with_bad_label(rig run, int64_t row, float label) {
    batch data = mlp_batch(9, ROWS);
    floats labels = values_of(data.labels);
    labels.at[row] = label;
    train(run, data.x, moved_to(labels_of(labels), device_at(0)));
}

static void train_both(rig run, rig clean, uint64_t seed) {
    train_on(run, mlp_batch(seed, ROWS));
    train_on(clean, mlp_batch(seed, ROWS));
}

static void assert_no_trace(rig run, rig clean) {
    ASSERT_EQUAL(info_of(run).failure, DP_OK);
    ASSERT_EQUAL(metrics_of(run).updates, metrics_of(clean).updates);
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 0);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(clean).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(clean.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

/* AdamW, so that moments or step counts that moved would show in the later updates. */
static void use_adamw(rig *run, const dp_trainer_options *trainer) {
    use_optimizer(
        run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.05, .epsilon = 1e-2, .weight_decay = 0.1));
    use_trainer(run, trainer);
}

static void check_gate(rig *run, rig *clean, int keep_gradients, int64_t row, float label) {
    set_context("label %g in row %d, keep_gradients %d", label, (int)row, keep_gradients);
    use_adamw(run, DP_TRAINER_OPTIONS(.keep_gradients = keep_gradients));
    use_adamw(clean, NULL);
    train_both(*run, *clean, 1);
    train_with_bad_label(*run, row, label);
    train_on(*run, mlp_batch(2, ROWS));
    ASSERT_REFUSED(dp_synchronize(run->parallel), "label", "step");
    ASSERT_OK(dp_synchronize(run->parallel));
    assert_no_trace(*run, *clean);
    train_both(*run, *clean, 3);
    assert_no_trace(*run, *clean);
}

TEST_REPLICAS(the_fault_is_reported_once_and_nothing_is_applied) {
    rig run = start(mlp(), replicas);
    rig clean = start(mlp(), 1);
    check_gate(&run, &clean, 0, ROWS - 1, MLP_CLASSES);
    check_gate(&run, &clean, 1, 0, -1);
    check_gate(&run, &clean, 0, ROWS / 2, 0x1p32F);

    set_context("a bad label early in an accumulation");
    use_adamw(&run, DP_TRAINER_OPTIONS(.accumulate = 2));
    use_adamw(&clean, DP_TRAINER_OPTIONS(.accumulate = 2));
    train_with_bad_label(run, ROWS - 1, MLP_CLASSES);
    train_on(run, mlp_batch(2, ROWS));
    dp_metrics metrics = DP_SIZED(dp_metrics);
    ASSERT_REFUSED(dp_get_metrics(run.optimizer, &metrics), "dp_get_metrics", "label");
    train_both(run, clean, 4);
    train_both(run, clean, 5);
    assert_no_trace(run, clean);
}

TEST_IF(a_fault_that_nobody_reads_leaves_the_last_good_weights, !on_multi_gpu()) {
    rig run = start_training(mlp(), 2);
    rig clean = start_training(mlp(), 2);
    train_both(run, clean, 1);
    train_with_bad_label(run, 0, MLP_CLASSES);
    stop(&run);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(clean.module));
}
