/* With `bf16_weights` the module has rounded weights, and the optimizer their master copies. */
#include "tests/support/support.h"

enum { HIDDEN = 150, ROWS = 11 };

static const dp_optimizer_options optimizers[] = {
    {.learning_rate = 0.002, .weight_decay = 0.1, .epsilon = 1e-2, .average_decay = 0.5},
    {.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.01, .momentum = 0.9},
    {.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.01}};

static dp_module *model(void) {
    return mlp_with(MLP_INPUTS, HIDDEN, MLP_CLASSES);
}

static floats rounded(floats values) {
    return values_of(tensor_on(dp_cpu(), DP_BF16, DP_SHAPE(values.count), values));
}

static rig start_rounding(dp_module *net, const char *list, dp_optimizer_options options,
                          bool sharded) {
    rig run =
        start_with(net, DP_PARALLEL_OPTIONS(.devices = list, .bucket_bytes = 1024, .no_fusion = 1));
    options.size = sizeof options;
    options.sharded = sharded;
    options.bf16_weights = 1;
    use_optimizer(&run, &options);
    use_trainer(&run, NULL);
    return run;
}

/* Some batches leave replicas idle. */
static void train_between(rig run, int first, int end) {
    for (int step = first; step < end; step++) {
        train_on(run, mlp_batch((uint64_t)step, step % 4 == 2 ? 1 : ROWS));
    }
}

/* Gradients that do not depend on the weights give the masters the weights of a plain optimizer. */
static void step_by_hand(rig run, uint64_t seed) {
    rng random = {seed};
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        const char *name = parameter_info(run.module, i).name;
        set_gradient(run, name, random_floats(&random, parameter_elements(run.module, name)));
    }
    ASSERT_OK(dp_optimizer_step(run.optimizer));
}

TEST_EACH(the_weights_are_a_plain_optimizer_s_rounded, by_placement(6, 6, 1)) {
    dp_optimizer_options options = optimizers[iteration / 2];
    const bool sharded = iteration % 2 == 0;
    const rig run = start_rounding(model(), devices(sharded ? several() : 1), options, sharded);
    rig plain = start_with(model(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    options.size = sizeof options;
    use_optimizer(&plain, &options);
    for (uint64_t step = 0; step < 12; step++) {
        if (step == 8) {
            set_parameter(run.module, "fc2.bias", FLOATS(1.001, 0, -3.003, 1e-3));
            set_parameter(plain.module, "fc2.bias", FLOATS(1.001, 0, -3.003, 1e-3));
        }
        step_by_hand(run, step);
        step_by_hand(plain, step);
    }
    ASSERT_SAME_BITS(all_parameters(run.module), rounded(all_parameters(plain.module)));
    ASSERT_REPLICAS_AGREE(run);
}

TEST_IF(updates_too_small_for_bf16_add_up, !on_multi_gpu()) {
    const dp_optimizer_options sgd = {.kind = DP_OPTIMIZER_SGD, .learning_rate = 0x1p-12};
    rig run = start_rounding(scalar_model(1.5F), devices(2), sgd, true);
    for (int step = 1; step <= 64; step++) {
        set_gradient(run, "fc.weight", FLOATS(1));
        ASSERT_OK(dp_optimizer_step(run.optimizer));
        if (step == 8) {
            ASSERT_ALL(parameter_of(run.module, "fc.weight"), 1.5F);
        }
    }
    ASSERT_ALL(parameter_of(run.module, "fc.weight"), 1.5F - 0x1p-6F);
}

/* The thaw gives the masters other owners. */
TEST_EACH(sharding_changes_no_bit_and_halves_the_gather, by_placement(3, 3, 0)) {
    rig runs[2];
    for (int sharded = 0; sharded < 2; sharded++) {
        runs[sharded] = start_rounding(model(), devices(several()), optimizers[iteration], sharded);
        ASSERT_OK(dp_set_frozen(runs[sharded].module, "fc2.weight", 1));
        train_between(runs[sharded], 0, 4);
        ASSERT_OK(dp_set_frozen(runs[sharded].module, "", 0));
        train_between(runs[sharded], 4, 8);
    }
    ASSERT_SAME_BITS(all_parameters(runs[1].module), all_parameters(runs[0].module));
    ASSERT_SAME_BITS(all_parameters(runs[1].module), rounded(all_parameters(runs[1].module)));
    ASSERT_CONTAINS(plan_text_of(runs[1], 0), ":bf16[384] = overlapped all-gather of 768 bytes");
    ASSERT_REPLICAS_AGREE(runs[1]);
}

TEST_REPLICAS(training_follows_one_device) {
    const rig run = start_rounding(model(), devices(replicas), optimizers[0], true);
    const rig single = start_rounding(model(), "cpu", optimizers[0], false);
    train_between(run, 0, 8);
    train_between(single, 0, 8);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(single).mean_loss, 10 * ROUNDING);
    /* A master that differs in its last bit may round the other way. */
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module), 0x1p-7);
    ASSERT_REPLICAS_AGREE(run);
}

/* Each trainer reaches a head that the other does not, so neither can read what the other gathers.
 */
static dp_module *two_heads(int32_t stages) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_tanh(net, dp_linear(net, "body", x, HIDDEN));
    dp_set_stage(net, stages - 1);
    dp_output(net, "logits", dp_linear(net, "head", x, MLP_CLASSES));
    dp_value other = dp_linear(net, "other", x, MLP_CLASSES);
    dp_value labels = dp_target(net, "labels", DP_I64, DP_SCALAR);
    dp_metric(net, "other", dp_cross_entropy(net, other, labels, NULL), dp_no_value());
    return net;
}

static double take_mixed_steps(rig run) {
    const batch poisoned = mlp_batch(1, ROWS);
    const batch data = mlp_batch(2, ROWS);
    dp_trainer *other = NULL;
    double evaluated = 0;
    ((float *)dp_tensor_data(poisoned.x))[0] = NAN;
    ASSERT_OK(dp_trainer_create(run.optimizer, DP_TRAINER_OPTIONS(.metric = "other"), &other));
    for (int round = 0; round < 3; round++) {
        /* In the first round the step is skipped before any weight has been rounded. */
        train_between(run, 0, round);
        train_on(run, poisoned);
        train_between(run, 3, 4);
        ASSERT_OK(dp_train_step(other, &data.x, &data.labels));
        ASSERT_OK(dp_train_step(other, &data.x, &data.labels));
        train_between(run, 4, 5);
        ASSERT_OK(dp_evaluate(other, &data.x, &data.labels));
    }
    ASSERT_OK(dp_get_evaluation(other, "other", &evaluated));
    dp_trainer_destroy(other);
    return evaluated;
}

TEST_EACH(a_gather_under_the_next_step_changes_no_bit, by_placement(2, 2, 1)) {
    dp_optimizer_options options = optimizers[1];
    options.skip_nonfinite = 1;
    rig runs[2];
    double evaluated[2];
    for (int sharded = 0; sharded < 2; sharded++) {
        runs[sharded] = start_rounding(two_heads(1 + iteration), devices(2 * (1 + iteration)),
                                       options, sharded);
        use_trainer(&runs[sharded], DP_TRAINER_OPTIONS(.output = "logits"));
        evaluated[sharded] = take_mixed_steps(runs[sharded]);
    }
    ASSERT(evaluated[1] == evaluated[0]);
    ASSERT_EQUAL(metrics_of(runs[1]).skipped_updates, 3);
    ASSERT_SAME_BITS(all_parameters(runs[1].module), all_parameters(runs[0].module));
    ASSERT_REPLICAS_AGREE(runs[1]);
}

/* An idle replica widens no weights, and its next step reads one in fp32: the module's first. */
TEST_IF(a_replica_that_was_idle_finds_its_weights, !on_multi_gpu()) {
    floats trained[2];
    for (int sharded = 0; sharded < 2; sharded++) {
        dp_module *net = empty_module(1);
        dp_value x =
            dp_rms_norm(net, "norm", dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), NULL);
        dp_value weight = dp_parameter(net, "weight", DP_SHAPE(MLP_CLASSES, MLP_INPUTS),
                                       DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM));
        dp_output(net, "logits", dp_linear_using(net, x, weight, dp_no_value()));
        rig run = start_with(
            net, DP_PARALLEL_OPTIONS(.devices = devices(2), .precision = DP_PRECISION_BF16));
        use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.05, .sharded = sharded,
                                                 .bf16_weights = 1));
        use_trainer(&run, NULL);
        train_between(run, 0, 8);
        trained[sharded] = all_parameters(run.module);
    }
    ASSERT_SAME_BITS(trained[1], trained[0]);
}

/* On a GPU, a small forward from the host takes a path of its own. */
TEST(a_forward_sees_the_step_before_it) {
    floats outputs[2][5];
    for (int sharded = 0; sharded < 2; sharded++) {
        const rig run = start_rounding(model(), devices(2), optimizers[1], sharded);
        const batch data = mlp_batch(9, 2);
        for (int step = 0; step < 5; step++) {
            train_between(run, step, step + 1);
            outputs[sharded][step] = forward(run, data.x);
        }
    }
    for (int step = 0; step < 5; step++) {
        ASSERT_SAME_BITS(outputs[1][step], outputs[0][step]);
    }
}

static void steps_by_hand(rig run, uint64_t first, uint64_t end) {
    for (uint64_t step = first; step < end; step++) {
        step_by_hand(run, step);
    }
}

TEST_EACH(a_checkpoint_and_a_rescue_keep_the_masters, by_placement(3, 1, 0)) {
    const char *path = temporary_path("state");
    rig first = start_rounding(model(), devices(3), optimizers[iteration], true);
    const rig unbroken = start_rounding(model(), "cpu", optimizers[iteration], false);
    const rig resumed = start_rounding(model(), devices(2), optimizers[iteration], true);
    steps_by_hand(unbroken, 0, 6);
    steps_by_hand(first, 0, 3);
    ASSERT_OK(
        dp_checkpoint_save(first.module, path, DP_SAVE_OPTIONS(.optimizer = first.optimizer)));
    steps_by_hand(resumed, 20, 21);
    ASSERT_OK(load_from(path, resumed.module, DP_LOAD_OPTIONS(.optimizer = resumed.optimizer)));
    steps_by_hand(resumed, 3, 6);
    ASSERT_SAME_BITS(all_parameters(resumed.module), all_parameters(unbroken.module));

    take_over(&first, (dp_parallel_options){.devices = devices(1)});
    steps_by_hand(first, 3, 6);
    ASSERT_SAME_BITS(all_parameters(first.module), all_parameters(unbroken.module));
}

TEST_IF(a_run_resumes_with_the_option_turned_on_or_off, on_cpu()) {
    const char *path = temporary_path("state");
    dp_optimizer_options options = optimizers[1];
    options.size = sizeof options;
    const rig rounding = start_rounding(model(), devices(2), options, true);
    rig plain = start(model(), 1);
    use_optimizer(&plain, &options);
    steps_by_hand(plain, 0, 2);
    ASSERT_OK(
        dp_checkpoint_save(plain.module, path, DP_SAVE_OPTIONS(.optimizer = plain.optimizer)));
    ASSERT_OK(load_from(path, rounding.module, DP_LOAD_OPTIONS(.optimizer = rounding.optimizer)));
    steps_by_hand(plain, 2, 4);
    steps_by_hand(rounding, 2, 4);
    ASSERT_SAME_BITS(all_parameters(rounding.module), rounded(all_parameters(plain.module)));

    ASSERT_OK(dp_checkpoint_save(rounding.module, path,
                                 DP_SAVE_OPTIONS(.optimizer = rounding.optimizer)));
    ASSERT_OK(load_from(path, plain.module, DP_LOAD_OPTIONS(.optimizer = plain.optimizer)));
    ASSERT_SAME_BITS(all_parameters(plain.module), all_parameters(rounding.module));
    ASSERT_EQUAL(metrics_of(plain).updates, 4);
}
