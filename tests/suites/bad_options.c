/* An option out of range is refused by name, and nothing is left half made. */
/* Placements: cpu */
#include "tests/support/support.h"

static dp_status try_parallel(dp_parallel_options options) {
    options.size = sizeof options;
    options.devices = "cpu,cpu";
    dp_parallel *parallel = NULL;
    dp_status status = dp_parallel_create(mlp(), &options, &parallel);
    ASSERT(parallel == NULL);
    return status;
}

TEST(parallel_options) {
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.precision = 3}), "precision");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.precision = -1}), "precision");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.collective = DP_COLLECTIVE_NONE}),
                   "collective");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.split = 2}), "split");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.cpu_threads = -1}), "cpu_threads");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.plan_cache = -1}), "plan_cache");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.plan_cache = INT32_MAX}), "4096");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.bucket_bytes = -1}), "bucket_bytes");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.timeout_ms = -1}), "timeout_ms");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.setup_timeout_ms = -1}), "setup_timeout_ms");
    ASSERT_REFUSED(try_parallel((dp_parallel_options){.output_device = "cpu,cpu"}),
                   "output_device");
}

TEST(the_largest_settings_do_not_overflow) {
    rig run = start_with(scalar_model(2),
                         DP_PARALLEL_OPTIONS(.devices = "cpu,cpu", .plan_cache = 4096,
                                             .bucket_bytes = INT64_MAX, .timeout_ms = INT64_MAX,
                                             .setup_timeout_ms = INT64_MAX));
    ASSERT_ALL(forward(run, column_of(FLOATS(3, 3))), 6);
    backward(run, column_of(FLOATS(1, 1)));
    ASSERT_ALL(all_gradients(run), 6);
}

static dp_status try_optimizer(rig run, dp_optimizer_options options) {
    options.size = sizeof options;
    dp_status status = dp_optimizer_create(run.parallel, &options, &run.optimizer);
    ASSERT(run.optimizer == NULL);
    return status;
}

TEST(optimizer_options) {
    typedef dp_optimizer_options options;
    rig run = start(mlp(), 2);
    ASSERT_REFUSED(try_optimizer(run, (options){.kind = 77}), "77");
    ASSERT_REFUSED(try_optimizer(run, (options){.learning_rate = -1}), "learning_rate");
    ASSERT_REFUSED(try_optimizer(run, (options){.learning_rate = NAN}), "learning_rate");
    ASSERT_REFUSED(try_optimizer(run, (options){.weight_decay = INFINITY}), "weight_decay");
    ASSERT_REFUSED(try_optimizer(run, (options){.clip_norm = -1}), "clip_norm");
    ASSERT_REFUSED(try_optimizer(run, (options){.beta1 = 1}), "beta1");
    ASSERT_REFUSED(try_optimizer(run, (options){.beta2 = -0.5}), "beta2");
    ASSERT_REFUSED(try_optimizer(run, (options){.epsilon = -1}), "epsilon");
    const int32_t sgd = DP_OPTIMIZER_SGD;
    ASSERT_REFUSED(try_optimizer(run, (options){.kind = sgd, .momentum = -1}), "momentum");
    ASSERT_REFUSED(try_optimizer(run, (options){.kind = sgd, .dampening = NAN}), "dampening");
    ASSERT_REFUSED(try_optimizer(run, (options){.kind = sgd, .nesterov = 1}), "nesterov");
    ASSERT_REFUSED(
        try_optimizer(run,
                      (options){.kind = sgd, .nesterov = 1, .momentum = 0.9, .dampening = 0.1}),
        "nesterov");
    use_optimizer(&run, NULL);
}

static dp_status try_trainer(rig run, dp_trainer_options options) {
    options.size = sizeof options;
    dp_status status = dp_trainer_create(run.optimizer, &options, &run.trainer);
    ASSERT(run.trainer == NULL);
    return status;
}

static dp_status try_class_weights(rig run, dp_loss_kind loss, floats weights) {
    return try_trainer(run, (dp_trainer_options){.loss = (int32_t)loss,
                                                 .class_weights = weights.at,
                                                 .class_weight_count = weights.count});
}

TEST(trainer_options) {
    rig run = start(mlp(), 2);
    use_optimizer(&run, NULL);
    ASSERT_REFUSED(try_trainer(run, (dp_trainer_options){.loss = 77}), "77");
    ASSERT_REFUSED(try_trainer(run, (dp_trainer_options){.accumulate = -1}), "accumulate");
    ASSERT_REFUSED(try_trainer(run, (dp_trainer_options){.output = "absent"}), "absent");
    const dp_loss_kind classes = DP_LOSS_CROSS_ENTROPY;
    dp_trainer *trainer = NULL;
    ASSERT_REFUSED(dp_trainer_create(run.optimizer,
                                     DP_TRAINER_OPTIONS(.custom_loss_target_count = 1), &trainer),
                   "only for a `custom_loss`");
    ASSERT_REFUSED(try_class_weights(run, classes, FLOATS(1, 1, 1)), "3", "4");
    ASSERT_REFUSED(try_class_weights(run, classes, FLOATS(1, 1, NAN, 1)), "weight");
    ASSERT_REFUSED(try_class_weights(run, classes, FLOATS(1, 1, -1, 1)), "weight");
    ASSERT_REFUSED(try_class_weights(run, classes, (floats){MLP_CLASSES, NULL}), "class_weight");
    ASSERT_REFUSED(try_class_weights(run, DP_LOSS_MEAN_SQUARED_ERROR, filled(MLP_CLASSES, 1)),
                   "class");
    use_trainer(&run, NULL);
    train_on(run, mlp_batch(1, 3));
    ASSERT_EQUAL(metrics_of(run).updates, 1);
}

TEST(with_several_outputs_the_loss_must_name_one) {
    dp_module *net = mlp();
    dp_output(net, "other", dp_input(net, "passed", DP_F32, DP_SHAPE(2)));
    rig run = start(net, 1);
    use_optimizer(&run, NULL);
    ASSERT_REFUSED(try_trainer(run, (dp_trainer_options){0}), "output");
}

TEST(a_handle_with_no_module_runs_no_model) {
    rig run = start(NULL, 2);
    dp_tensor *x = column_of(FLOATS(1));
    ASSERT_REFUSED(dp_forward(run.parallel, &x, &x), "no module");
    ASSERT_FAILS(dp_backward(run.parallel, &x, NULL), DP_ERROR_STATE, "forward");
    ASSERT_REFUSED(dp_get_gradient(run.parallel, "absent", &(float){0}, 1), "absent");
    use_optimizer(&run, NULL);
    ASSERT_REFUSED(try_trainer(run, (dp_trainer_options){0}), "no module");
    ASSERT_OK(dp_synchronize(run.parallel));
}
