/* The weights' exponential moving average. */
#include "tests/support/support.h"

#define DECAY 0.75

enum { ROWS = 7 };

static dp_module *model(int stages) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_linear_with(net, "fc1", x, MLP_HIDDEN, DP_LINEAR_OPTIONS(.no_bias = 1));
    x = dp_tanh(net, dp_batch_norm(net, "norm", x, NULL));
    dp_set_stage(net, stages - 1);
    dp_output(net, "logits", dp_linear(net, "fc2", x, MLP_CLASSES));
    return net;
}

static void equip(rig *run, dp_optimizer_options options) {
    options.size = sizeof options;
    options.kind = DP_OPTIMIZER_SGD;
    options.learning_rate = 0.1;
    options.momentum = 0.9;
    use_optimizer(run, &options);
    use_trainer(run, NULL);
}

static rig start_averaging(dp_module *net, int device_count) {
    rig run = start(net, device_count);
    equip(&run, (dp_optimizer_options){.average_decay = DECAY});
    return run;
}

static void train_between(rig run, int first, int end) {
    for (int step = first; step < end; step++) {
        train_on(run, mlp_batch((uint64_t)step, step == 2 ? 2 : ROWS));
    }
}

static floats averages_of(rig run) {
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_REPLICAS_AGREE(run);
    floats averages = all_parameters(run.module);
    ASSERT_OK(dp_use_average(run.optimizer, 0));
    return averages;
}

/* AveragedModel.update_parameters with get_ema_multi_avg_fn. */
static floats next_averages(dp_module *net, floats averages, bool use_buffers) {
    floats next = all_parameters(net);
    for (int64_t i = 0, at = 0; averages.count > 0 && i < dp_parameter_count(net); i++) {
        const dp_entry_info info = parameter_info(net, (int32_t)i);
        for (int64_t k = 0; k < dp_shape_elements(info.shape); k++, at++) {
            double blend = DECAY * averages.at[at] + (1 - DECAY) * next.at[at];
            if (use_buffers || info.kind == DP_PARAMETER_WEIGHT) {
                next.at[at] = (float)(info.kind == DP_PARAMETER_COUNTER ? trunc(blend) : blend);
            }
        }
    }
    return next;
}

static void check_formula(rig run, bool use_buffers) {
    equip(&run, (dp_optimizer_options){.average_decay = DECAY, .average_buffers = use_buffers});
    ASSERT_SAME_BITS(averages_of(run), all_parameters(run.module));
    floats expected = {0, NULL};
    for (int step = 0; step < 7; step++) {
        set_context("use_buffers %d, step %d", use_buffers, step);
        ASSERT_OK(dp_set_frozen(run.module, "fc1", step < 2 || step == 5));
        train_between(run, step, step + 1);
        const floats weights = all_parameters(run.module);
        expected = next_averages(run.module, expected, use_buffers);
        ASSERT_CLOSE(averages_of(run), expected, 1e-6);
        ASSERT_SAME_BITS(all_parameters(run.module), weights);
    }
    stop(&run);
}

TEST_REPLICAS(it_follows_pytorch_s_formula) {
    check_formula(start(model(1), replicas), false);
    check_formula(start(model(1), replicas), true);
}

TEST_IF(it_spans_stages, !on_multi_gpu()) {
    check_formula(start(model(2), 4), true);
}

/* Each BatchNorm has averages of two kinds, so these fill several launches. */
TEST(it_takes_many_parameters) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_linear(net, "fc1", x, MLP_CLASSES);
    for (int i = 0; i < 40; i++) {
        x = dp_batch_norm(net, text("norm%d", i), x, NULL);
    }
    dp_output(net, "logits", x);
    check_formula(start(net, 1), true);
}

TEST_EACH(it_changes_nothing_of_the_training, by_placement(2, 2, 1)) {
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = devices(iteration == 0 ? several() : 1),
                            .precision = DP_PRECISION_BF16);
    rig plain = start_with(model(1), options);
    rig run = start_with(model(1), options);
    equip(&plain, (dp_optimizer_options){.clip_norm = iteration == 0});
    equip(&run, (dp_optimizer_options){.clip_norm = iteration == 0, .average_decay = DECAY});
    train_between(plain, 0, 6);
    train_between(run, 0, 3);
    averages_of(run);
    train_between(run, 3, 6);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(plain.module));
    char plan[4096];
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, plan, sizeof plan, NULL));
    ASSERT_CONTAINS(plan, "average()");
    ASSERT_OK(dp_get_plan_text(plain.parallel, 0, plan, sizeof plan, NULL));
    ASSERT(strstr(plan, "average") == NULL);
    ASSERT(usage_of(plain, 0).memory_bytes < usage_of(run, 0).memory_bytes);
}

TEST(only_an_applied_update_moves_it) {
    rig run = start(mlp(), several());
    equip(&run, (dp_optimizer_options){.average_decay = DECAY, .skip_nonfinite = 1});
    const batch poisoned = {tensor_of(DP_SHAPE(1, MLP_INPUTS), filled(MLP_INPUTS, NAN)),
                            labels_of(FLOATS(0))};
    train_on(run, poisoned);
    train_between(run, 0, 1);
    ASSERT_SAME_BITS(averages_of(run), all_parameters(run.module));
    train_between(run, 1, 3);
    const floats before = averages_of(run);
    train_on(run, poisoned);
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 2);
    ASSERT_SAME_BITS(averages_of(run), before);

    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 3));
    train_between(run, 3, 5);
    ASSERT_SAME_BITS(averages_of(run), before);
    ASSERT_OK(dp_trainer_flush(run.trainer));
    floats expected = next_averages(run.module, before, false);
    ASSERT_CLOSE(averages_of(run), expected, 1e-6);

    set_gradient(run, "fc2.bias", filled(MLP_CLASSES, 1));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    expected = next_averages(run.module, expected, false);
    ASSERT_CLOSE(averages_of(run), expected, 1e-6);
}

static floats outputs_of_average(rig run, dp_tensor *x) {
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    const floats outputs = forward(run, x);
    ASSERT_OK(dp_use_average(run.optimizer, 0));
    return outputs;
}

static double evaluated_loss(rig run, batch data) {
    double loss = 0;
    ASSERT_OK(dp_reset_evaluation(run.trainer));
    ASSERT_OK(dp_evaluate(run.trainer, &data.x, &data.labels));
    ASSERT_OK(dp_get_evaluation(run.trainer, "loss", &loss));
    return loss;
}

TEST(it_is_evaluated_and_saved_as_the_weights_are) {
    const batch data = mlp_batch(9, ROWS);
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = devices(several()), .precision = DP_PRECISION_BF16);
    rig run = start_with(model(1), options);
    equip(&run, (dp_optimizer_options){.average_decay = DECAY});
    train_between(run, 0, 5);
    const double of_weights = evaluated_loss(run, data);
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    const double of_average = evaluated_loss(run, data);
    ASSERT_OK(dp_checkpoint_save(run.module, temporary_path("average"), NULL));
    ASSERT_OK(dp_use_average(run.optimizer, 0));
    ASSERT(of_average != of_weights && evaluated_loss(run, data) == of_weights);

    rig other = start_with(model(1), options);
    equip(&other, (dp_optimizer_options){0});
    ASSERT_OK(load_from(temporary_path("average"), other.module, NULL));
    ASSERT(evaluated_loss(other, data) == of_average);

    ASSERT_OK(dp_use_average(run.optimizer, 1));
    stop(&run);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(other.module));
}

static floats served(dp_pool *pool, dp_tensor *x) {
    dp_tensor *output = NULL;
    ASSERT_OK(dp_pool_forward(pool, &x, NULL, &output, NULL));
    return values_of(OWN(output));
}

TEST(a_pool_follows_it) {
    dp_tensor *x = mlp_batch(9, ROWS).x;
    dp_module *net = model(1);
    const dp_pool_options *options = DP_POOL_OPTIONS(.devices = devices(2), .averaged = 1);
    dp_pool *pool = NULL;
    ASSERT_FAILS(dp_pool_create(net, options, &pool), DP_ERROR_STATE, "average_decay");
    ASSERT_OK(dp_set_frozen(net, "fc2.bias", 1));
    rig run = start_averaging(net, several());
    ASSERT_OK(dp_pool_create(net, options, &pool));
    OWN(pool);
    floats answer = {0, NULL};
    for (int round = 0; round < 3; round++) {
        train_between(run, 2 * round, 2 * round + 2);
        ASSERT_OK(dp_synchronize(run.parallel));
        if (round == 1) {
            set_parameter(net, "fc2.bias", filled(MLP_CLASSES, 1));
        }
        answer = served(pool, x);
        ASSERT_CLOSE(answer, outputs_of_average(run, x), ROUNDING);
        ASSERT(largest_magnitude(plus(answer, scaled(forward(run, x), -1))) > 0.001);
    }
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_SAME_BITS(served(pool, x), answer);
    ASSERT_OK(dp_use_average(run.optimizer, 0));

    set_context("the last average outlasts its optimizer, until there is another");
    equip(&run, (dp_optimizer_options){0});
    train_between(run, 0, 1);
    ASSERT_SAME_BITS(served(pool, x), answer);
    ASSERT_FAILS(dp_pool_refresh(pool, NULL), DP_ERROR_STATE, "average_decay");
    equip(&run, (dp_optimizer_options){.average_decay = DECAY});
    ASSERT_CLOSE(served(pool, x), forward(run, x), ROUNDING);
}

static dp_status save_all(rig run, const char *path) {
    return dp_checkpoint_save(run.module, path, DP_SAVE_OPTIONS(.optimizer = run.optimizer));
}

static dp_status resume(rig run, const char *path) {
    return load_from(path, run.module, DP_LOAD_OPTIONS(.optimizer = run.optimizer));
}

static rig train_early(int device_count) {
    rig run = start_averaging(model(1), device_count);
    ASSERT_OK(dp_set_frozen(run.module, "fc2.bias", 1));
    train_between(run, 0, 3);
    return run;
}

static void finish_and_compare(rig resumed, rig unbroken, double tolerance) {
    ASSERT_OK(dp_set_frozen(unbroken.module, "", 0));
    train_between(unbroken, 3, 6);
    train_between(resumed, 3, 6);
    ASSERT_CLOSE(all_parameters(resumed.module), all_parameters(unbroken.module), tolerance);
    ASSERT_CLOSE(averages_of(resumed), averages_of(unbroken), tolerance);
}

TEST(it_resumes_to_the_bit) {
    const rig unbroken = train_early(several());
    ASSERT_OK(save_all(unbroken, temporary_path("early")));
    const rig resumed = start_averaging(model(1), several());
    train_between(resumed, 7, 9);
    ASSERT_OK(resume(resumed, temporary_path("early")));
    finish_and_compare(resumed, unbroken, 0);
}

/* This file is never made anew. It has averages, and no moment for "fc2.bias". */
TEST_IF(a_file_of_version_2_still_resumes, on_cpu()) {
    const rig old = start_averaging(model(1), 1);
    ASSERT_OK(resume(old, checkpoint_fixture("version_2")));
    finish_and_compare(old, train_early(1), ROUNDING);
}

TEST_IF(it_can_be_taken_up_or_dropped_on_resuming, on_cpu()) {
    rig plain = start(model(1), 1);
    equip(&plain, (dp_optimizer_options){0});
    ASSERT_OK(resume(plain, checkpoint_fixture("version_2")));
    ASSERT_OK(save_all(plain, temporary_path("plain")));
    const rig run = start_averaging(model(1), 2);
    ASSERT_OK(resume(run, temporary_path("plain")));
    ASSERT_SAME_BITS(averages_of(run), all_parameters(plain.module));
}

TEST_IF(mistakes_are_refused, on_cpu()) {
    rig run = start(model(1), 1);
    dp_optimizer *optimizer = NULL;
    const double decays[] = {1, -0.5, NAN};
    for (int i = 0; i < COUNT_OF(decays); i++) {
        ASSERT_REFUSED(dp_optimizer_create(run.parallel,
                                           DP_OPTIMIZER_OPTIONS(.average_decay = decays[i]),
                                           &optimizer),
                       "average_decay");
    }
    ASSERT_REFUSED(
        dp_optimizer_create(run.parallel, DP_OPTIMIZER_OPTIONS(.average_buffers = 1), &optimizer),
        "average_decay");
    equip(&run, (dp_optimizer_options){0});
    ASSERT_FAILS(dp_use_average(run.optimizer, 1), DP_ERROR_STATE, "average_decay");

    run = train_early(2);
    const floats weights = all_parameters(run.module);
    const batch data = mlp_batch(1, ROWS);
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_FAILS(dp_train_step(run.trainer, &data.x, &data.labels), DP_ERROR_STATE,
                 "dp_use_average");
    ASSERT_FAILS(save_all(run, temporary_path("refused")), DP_ERROR_STATE, "dp_use_average");
    ASSERT_FAILS(resume(run, checkpoint_fixture("version_2")), DP_ERROR_STATE, "dp_use_average");
    set_gradient(run, "fc1.weight", parameter_of(run.module, "fc1.weight"));
    ASSERT_FAILS(dp_optimizer_step(run.optimizer), DP_ERROR_STATE, "dp_use_average");
    ASSERT_OK(dp_use_average(run.optimizer, 0));
    ASSERT_SAME_BITS(all_parameters(run.module), weights);
}
