/* A module placed in stages gives the results of the same module on one device. */
#include "tests/support/staged_model.h"
#include "tests/support/support.h"

static const layout unstaged = {1, {0, 0, 0}};
static const layout two_stages = {2, {0, 1, 1}};

/* The first two run everywhere. */
static const struct {
    layout chosen;
    int replicas;
} placements[] = {
    {{2, {0, 1, 1}}, 1}, {{2, {0, 1, 1}}, 2}, {{2, {0, 1, 0}}, 3},
    {{2, {1, 0, 1}}, 2}, {{3, {0, 1, 2}}, 1}, {{3, {2, 0, 1}}, 2},
};

typedef struct pair {
    rig staged;
    rig plain;
} pair;

static pair start_pair(layout chosen, int replicas, dp_parallel_options options) {
    pair both;
    options.devices = devices(chosen.stages * replicas);
    both.staged = start_with(staged_model(chosen), &options);
    options.devices = devices(1);
    both.plain = start_with(staged_model(unstaged), &options);
    ASSERT_EQUAL(info_of(both.staged).replica_count, replicas);
    return both;
}

static void equip(pair *both, dp_optimizer_options optimizer, int32_t accumulate) {
    optimizer.learning_rate = 0.02;
    optimizer.epsilon = optimizer.kind == DP_OPTIMIZER_ADAMW ? 1e-2 : 0;
    rig *runs[] = {&both->staged, &both->plain};
    for (int i = 0; i < 2; i++) {
        use_optimizer(runs[i], &optimizer);
        use_trainer(runs[i], DP_TRAINER_OPTIONS(.output = "logits", .accumulate = accumulate));
    }
}

static dp_status step_with(rig run, stimulus given, uint64_t seed) {
    rng random = {seed};
    dp_tensor *labels = random_labels(&random, dp_tensor_shape(given.inputs[0]).dims[0], CLASSES);
    return dp_train_step(run.trainer, given.inputs, &labels);
}

static void step_both(pair both, uint64_t seed, int64_t rows) {
    stimulus given = staged_stimulus(both.plain.module, seed, rows);
    ASSERT_OK(step_with(both.staged, given, seed));
    ASSERT_OK(step_with(both.plain, given, seed));
}

static void assert_trained_alike(pair both) {
    dp_metrics staged = metrics_of(both.staged);
    dp_metrics plain = metrics_of(both.plain);
    ASSERT(plain.updates > 0);
    ASSERT_EQUAL(staged.updates, plain.updates);
    ASSERT_NEAR(staged.mean_loss, plain.mean_loss, ROUNDING);
    ASSERT_NEAR(staged.gradient_norm, plain.gradient_norm, ROUNDING);
    ASSERT_WITHIN(all_parameters(both.staged.module), all_parameters(both.plain.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(both.staged);
}

static void observe_both(pair both, int64_t rows, double tolerance) {
    stimulus given = staged_stimulus(both.plain.module, (uint64_t)rows, rows);
    ASSERT_OBSERVED(observe(both.staged, given), observe(both.plain, given), tolerance);
    ASSERT_REPLICA_GRADIENTS_AGREE(both.staged);
}

static void check_forward_and_backward(pair *both) {
    set_context("forward and backward");
    observe_both(*both, 9, ROUNDING);
    observe_both(*both, 2, ROUNDING);

    set_context("one row in eval mode");
    ASSERT_OK(dp_set_mode(both->staged.parallel, DP_MODE_EVAL_WITH_GRADIENTS));
    ASSERT_OK(dp_set_mode(both->plain.parallel, DP_MODE_EVAL_WITH_GRADIENTS));
    observe_both(*both, 1, ROUNDING);

    set_context("an optimizer step with clipping");
    equip(both, (dp_optimizer_options)DP_INIT(dp_optimizer_options, .clip_norm = 0.5), 1);
    observe_both(*both, 5, ROUNDING);
    ASSERT_OK(dp_optimizer_step(both->staged.optimizer));
    ASSERT_OK(dp_optimizer_step(both->plain.optimizer));
    ASSERT(metrics_of(both->plain).gradient_norm > 0.5);
    assert_trained_alike(*both);
}

static void check_training(pair *both, double clip_norm, int32_t accumulate) {
    set_context("clip_norm %g, accumulate %d", clip_norm, accumulate);
    equip(both,
          (dp_optimizer_options)DP_INIT(dp_optimizer_options, .clip_norm = clip_norm,
                                        .weight_decay = 0.1),
          accumulate);
    step_both(*both, 1, 7);
    step_both(*both, 2, 2);
    step_both(*both, 3, 7);
    ASSERT_OK(dp_trainer_flush(both->staged.trainer));
    ASSERT_OK(dp_trainer_flush(both->plain.trainer));
    ASSERT(clip_norm == 0 || metrics_of(both->plain).gradient_norm > clip_norm);
    assert_trained_alike(*both);
}

/* The last row belongs to the last replica. */
static void check_fault(pair *both, int input, const char *layer) {
    set_context("a bad index for %s", layer);
    stimulus given = staged_stimulus(both->plain.module, 4, 7);
    int64_t *tokens = dp_tensor_data(given.inputs[input]);
    tokens[dp_shape_elements(dp_tensor_shape(given.inputs[input])) - 1] = VOCABULARY;
    floats before = all_parameters(both->staged.module);
    ASSERT_OK(step_with(both->staged, given, 4));
    ASSERT_OK(step_with(both->staged, staged_stimulus(both->plain.module, 5, 7), 5));
    ASSERT_REFUSED(dp_synchronize(both->staged.parallel), layer, "index 11");
    ASSERT_SAME_BITS(all_parameters(both->staged.module), before);
    step_both(*both, 6, 7);
    assert_trained_alike(*both);
}

TEST_EACH(stages_change_no_result, by_placement(COUNT_OF(placements), COUNT_OF(placements), 2)) {
    pair both = start_pair(placements[iteration].chosen, placements[iteration].replicas,
                           (dp_parallel_options)DP_INIT(dp_parallel_options, .bucket_bytes = 1024));
    check_forward_and_backward(&both);
    check_training(&both, 0.1, 2);
    check_training(&both, 0, 1);
    check_fault(&both, FIRST_TOKENS, "first.table");
    check_fault(&both, LAST_TOKENS, "last.table");
}

TEST_IF(stages_work_in_bf16_and_without_graphs, !on_multi_gpu()) {
    pair both = start_pair(two_stages, 1,
                           (dp_parallel_options)DP_INIT(dp_parallel_options, .eager = 1,
                                                        .precision = DP_PRECISION_BF16));
    observe_both(both, 9, 8 * 0x1p-8);
}

TEST_IF(a_frozen_stage_keeps_its_bits, !on_multi_gpu()) {
    pair both =
        start_pair(two_stages, 2, (dp_parallel_options)DP_INIT(dp_parallel_options, .eager = 0));
    ASSERT_OK(dp_set_frozen(both.staged.module, "first", 1));
    ASSERT_OK(dp_set_frozen(both.plain.module, "first", 1));
    floats before = parameter_of(both.staged.module, "first.fc.weight");
    check_training(&both, 0.1, 1);
    ASSERT_SAME_BITS(parameter_of(both.staged.module, "first.fc.weight"), before);
}

TEST_IF(a_stage_on_the_cpu_can_feed_one_on_a_gpu, on_gpus() && !on_multi_gpu()) {
    const char *gpu = label_of(device_at(0));
    pair both = {start_with(staged_model(two_stages),
                            DP_PARALLEL_OPTIONS(.devices = text("cpu,%s,%s,cpu", gpu, gpu))),
                 start(staged_model(unstaged), 1)};
    check_forward_and_backward(&both);
    check_training(&both, 0.1, 2);
}

TEST_IF(each_device_holds_only_its_own_stage, !on_multi_gpu()) {
    enum { WIDE = 512 };
    dp_module *net = empty_module(1);
    dp_value x = dp_linear(net, "small", dp_input(net, "x", DP_F32, DP_SHAPE(2)), WIDE);
    dp_set_stage(net, 1);
    dp_output(net, "y", dp_linear(net, "large", x, WIDE));
    rig run = start(net, 2);
    forward(run, tensor_of(DP_SHAPE(4, 2), filled(8, 1)));
    ASSERT_EQUAL(info_of(run).device_count, 2);
    ASSERT_EQUAL(info_of(run).replica_count, 1);
    ASSERT_EQUAL(parameter_info(net, 0).stage, 0);
    ASSERT_EQUAL(parameter_info(net, 2).stage, 1);
    ASSERT(usage_of(run, 1).memory_bytes >
           usage_of(run, 0).memory_bytes + sizeof(float) * WIDE * WIDE / 2);
}

TEST_IF(placements_that_cannot_work_are_refused, on_cpu()) {
    dp_parallel *parallel = NULL;
    const dp_parallel_options *three = DP_PARALLEL_OPTIONS(.devices = "cpu,cpu,cpu");
    ASSERT_REFUSED(dp_parallel_create(staged_model(two_stages), three, &parallel), "2 stages",
                   "has 3");
    ASSERT_REFUSED(dp_parallel_create(staged_model((layout){3, {0, 2, 2}}), three, &parallel),
                   "stage 1 has no layers");

    dp_module *net = empty_module(1);
    dp_value x = dp_linear(net, "fc", dp_input(net, "x", DP_F32, DP_SHAPE(2)), 2);
    x = dp_batch_norm(net, "bn", x, NULL);
    dp_set_stage(net, 1);
    dp_output(net, "y", dp_reuse_norm(net, "bn", x));
    ASSERT_REFUSED(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu"), &parallel),
                   "bn.running_mean", "tied across stages");
}
