/* Cross-entropy divides by the weight of the labels that count, in the whole batch. */
#include "tests/support/support.h"

static void train_on_zero_logits(rig run, floats labels) {
    set_parameter(run.module, "bias", filled(2, 0));
    train(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(labels.count, 2)), labels_of(labels));
}

/* Each shard holds one class, so dividing by a shard's own weight would give zero. */
static void check_class_weights(rig *run) {
    float weights[] = {1, 3};
    use_trainer(run, DP_TRAINER_OPTIONS(.class_weights = weights, .class_weight_count = 2,
                                        .keep_gradients = 1));
    weights[1] = NAN; /* the trainer has its own copy */
    train_on_zero_logits(*run, FLOATS(0, 0, 1, 1));
    ASSERT_NEAR(metrics_of(*run).loss, log(2), 1e-6);
    ASSERT_CLOSE(gradient_of(*run, "bias"), FLOATS(0.25, -0.25), 1e-6);
}

static void check_ignored_shard(rig *run) {
    use_trainer(run, DP_TRAINER_OPTIONS(.keep_gradients = 1));
    train_on_zero_logits(*run, FLOATS(-100, -100, 0, 0));
    ASSERT_NEAR(metrics_of(*run).loss, log(2), 1e-6);
    ASSERT_CLOSE(gradient_of(*run, "bias"), FLOATS(-0.5, 0.5), 1e-6);
}

static void check_all_ignored(rig *run, int keep_gradients) {
    use_trainer(run, DP_TRAINER_OPTIONS(.keep_gradients = keep_gradients));
    train_on_zero_logits(*run, filled(4, -100));
    ASSERT(metrics_of(*run).loss == 0);
    ASSERT_NEAR(metrics_of(*run).mean_loss, log(2), 1e-6);
    ASSERT_ALL(parameter_of(run->module, "bias"), 0);
    if (keep_gradients) {
        ASSERT_ALL(gradient_of(*run, "bias"), 0);
    }
}

TEST_REPLICAS(weights_and_ignored_labels_span_the_shards) {
    rig run = start(bias_model(2), replicas);
    use_plain_sgd(&run, 1);
    check_class_weights(&run);
    check_ignored_shard(&run);
    check_all_ignored(&run, 1);
    check_all_ignored(&run, 0);
    ASSERT_REPLICAS_AGREE(run);
}
