/* Every forward sees the current weights, and unchanged weights are not copied again. */
#include "tests/support/support.h"

static uint64_t bytes_copied(rig run) {
    uint64_t bytes = 0;
    for (int32_t i = 0; i < info_of(run).device_count; i++) {
        bytes += usage_of(run, i).weight_bytes_copied;
    }
    return bytes;
}

static void assert_every_row_sees(rig run, float weight) {
    ASSERT_ALL(forward(run, column_of(filled(8, 1))), weight);
}

TEST_REPLICAS(weights_are_copied_only_when_they_change) {
    rig run = start(scalar_model(2), replicas);
    assert_every_row_sees(run, 2);
    uint64_t copied = bytes_copied(run);
    uint64_t version = dp_module_version(run.module);
    for (int i = 0; i < 100; i++) {
        assert_every_row_sees(run, 2);
    }
    ASSERT_OK(dp_replicate(run.parallel));
    ASSERT_EQUAL(bytes_copied(run), copied);
    ASSERT_EQUAL(dp_module_version(run.module), version);

    set_parameter(run.module, "fc.weight", FLOATS(3));
    ASSERT(dp_module_version(run.module) > version);
    assert_every_row_sees(run, 3);
    ASSERT(bytes_copied(run) > copied);
    ASSERT_REPLICAS_AGREE(run);

    set_context("an update, which every replica makes for itself");
    copied = bytes_copied(run);
    version = dp_module_version(run.module);
    use_plain_sgd(&run, 0.25);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    train(run, column_of(filled(8, 1)), column_of(filled(8, 0)));
    ASSERT(dp_module_version(run.module) > version);
    ASSERT_ALL(all_parameters(run.module), 1.5F);
    assert_every_row_sees(run, 1.5F);
    ASSERT_EQUAL(bytes_copied(run), copied);
}

TEST_IF(a_replica_that_was_idle_catches_up, !on_multi_gpu()) {
    rig run = start(scalar_model(2), several());
    assert_every_row_sees(run, 2);
    set_parameter(run.module, "fc.weight", FLOATS(5));
    ASSERT_ALL(forward(run, column_of(FLOATS(1))), 5);
    assert_every_row_sees(run, 5);
}

TEST_EACH(other_handles_see_the_training_handles_weights, on_multi_gpu() ? 0 : 2) {
    dp_precision precision = iteration == 0 ? DP_PRECISION_FP32 : DP_PRECISION_BF16;
    rig training = start(scalar_model(8), 2);
    rig serving = start_with(training.module, DP_PARALLEL_OPTIONS(.devices = devices(3),
                                                                  .precision = (int32_t)precision));
    use_plain_sgd(&training, 0.25);
    use_trainer(&training, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    for (int weight = 8; weight > 1; weight /= 2) {
        assert_every_row_sees(serving, (float)weight);
        train(training, column_of(filled(4, 1)), column_of(filled(4, 0)));
    }
    set_parameter(training.module, "fc.weight", FLOATS(7));
    assert_every_row_sees(serving, 7);
    assert_every_row_sees(training, 7);
}

TEST_IF(setting_one_parameter_keeps_queued_updates_of_the_others, !on_multi_gpu()) {
    rig runs[] = {start_training(mlp(), several()), start_training(mlp(), several())};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        train_on(runs[i], mlp_batch(1, 7));
        train_on(runs[i], mlp_batch(2, 7));
    }
    floats trained = parameter_of(runs[1].module, "fc1.weight");
    set_parameter(runs[0].module, "fc2.bias", filled(MLP_CLASSES, 1));
    ASSERT_OK(dp_replicate(runs[0].parallel));
    ASSERT_SAME_BITS(parameter_of(runs[0].module, "fc1.weight"), trained);
    ASSERT_ALL(parameter_of(runs[0].module, "fc2.bias"), 1);
    ASSERT_REPLICAS_AGREE(runs[0]);
}
