/* A frozen parameter takes no memory for a gradient or for moments, and can still be thawed. */
#include "tests/support/support.h"

enum { RANK = 2, ROWS = 5 };

/* The weights must dwarf the scratch of a GPU's products. */
#define WIDTH by_placement(256, 2048, 2048)

static const dp_optimizer_options adamw =
    DP_INIT(dp_optimizer_options, .learning_rate = 0.01, .weight_decay = 0.1, .epsilon = 1e-3);

static dp_value adapted_layer(dp_module *net, const char *name, dp_value x) {
    dp_value low = dp_linear(net, text("%s.lora.down", name), x, RANK);
    return dp_tanh(net, dp_add(net, dp_linear(net, name, x, WIDTH),
                               dp_linear(net, text("%s.lora.up", name), low, WIDTH)));
}

static dp_module *adapted_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(WIDTH));
    dp_output(net, "logits", adapted_layer(net, "b", adapted_layer(net, "a", x)));
    return net;
}

static void train_only_adapters(dp_module *net) {
    ASSERT_OK(dp_set_frozen(net, "", 1));
    ASSERT_OK(dp_set_frozen(net, "*.lora.*", 0));
}

static batch wide_batch(uint64_t seed) {
    rng random = {seed};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(ROWS, WIDTH));
    return (batch){x, random_labels(&random, ROWS, WIDTH)};
}

static double memory_of(rig run) {
    return (double)usage_of(run, 0).memory_bytes;
}

static const char *save_all(rig run, const char *name) {
    ASSERT_OK(dp_checkpoint_save(run.module, temporary_path(name),
                                 DP_SAVE_OPTIONS(.optimizer = run.optimizer)));
    return temporary_path(name);
}

static int64_t version_of(const char *path) {
    dp_checkpoint_info info = DP_SIZED(dp_checkpoint_info);
    ASSERT_OK(dp_get_checkpoint_info(open_checkpoint(path), &info));
    return info.version;
}

TEST_EACH(adapters_cost_about_as_much_as_inference, 2) {
    rig run = start(adapted_model(), several());
    const double weights = (double)all_parameters(run.module).count * sizeof(float);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    forward(run, wide_batch(1).x);
    const double inference = memory_of(run);
    const bool freezes_first = iteration == 0;
    if (freezes_first) {
        train_only_adapters(run.module);
    }
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.clip_norm = 1, .average_decay = 0.9));
    train_only_adapters(run.module);
    use_trainer(&run, NULL);
    train_on(run, wide_batch(1));
    const double limit = inference + 0.25 * weights;
    ASSERT(memory_of(run) < limit);
    ASSERT_EQUAL((double)usage_of(run, 0).peak_memory_bytes < limit, freezes_first);
    ASSERT((double)usage_of(run, 0).gradient_bytes_reduced < 0.05 * weights);
    ASSERT((double)read_whole(save_all(run, "adapters")).count < 1.1 * weights);

    ASSERT_OK(dp_set_frozen(run.module, "", 0));
    train_on(run, wide_batch(2));
    ASSERT(memory_of(run) > inference + 4 * weights);
    set_context("frozen again, they lose their gradients and keep the rest");
    train_only_adapters(run.module);
    train_on(run, wide_batch(3));
    ASSERT(memory_of(run) > inference + 3 * weights && memory_of(run) < limit + 3 * weights);
    ASSERT_REPLICAS_AGREE(run);
}

/* What is frozen at each step. Parameters join before, between and after those that have state. */
static const char *const schedule[][2] = {{"fc1", "fc2.weight"}, {"fc1", "fc2.weight"},
                                          {"fc1.weight", "fc2"}, {"fc1.bias", "fc2.bias"},
                                          {"fc1", NULL},         {NULL, NULL}};

static void freeze_for_step(dp_module *net, int step) {
    ASSERT_OK(dp_set_frozen(net, "", 0));
    for (int i = 0; i < 2 && schedule[step][i] != NULL; i++) {
        ASSERT_OK(dp_set_frozen(net, schedule[step][i], 1));
    }
}

/* Each parameter has an optimizer to itself, which sees only the steps in which it is thawed. */
TEST_REPLICAS(moments_outlast_freezing_and_thawing) {
    rig run = start(mlp(), replicas);
    use_optimizer(&run, &adamw);
    use_trainer(&run, NULL);
    rig probe = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    use_optimizer(&probe, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = DP_ZERO));
    use_trainer(&probe, DP_TRAINER_OPTIONS(.keep_gradients = 1));
    rig singles[4];
    for (int i = 0; i < COUNT_OF(singles); i++) {
        singles[i] = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu"));
        use_optimizer(&singles[i], &adamw);
    }
    for (int step = 0; step < COUNT_OF(schedule); step++) {
        freeze_for_step(run.module, step);
        train_on(run, mlp_batch((uint64_t)step, ROWS));
        train_on(probe, mlp_batch((uint64_t)step, ROWS));
        for (int i = 0; i < COUNT_OF(singles); i++) {
            const dp_entry_info info = parameter_info(run.module, i);
            set_context("step %d, %s", step, info.name);
            if (!info.frozen) {
                set_gradient(singles[i], info.name, gradient_of(probe, info.name));
                ASSERT_OK(dp_optimizer_step(singles[i].optimizer));
            }
            const floats expected = parameter_of(singles[i].module, info.name);
            ASSERT_CLOSE(parameter_of(run.module, info.name), expected, ROUNDING);
            set_parameter(probe.module, info.name, expected);
        }
    }
    ASSERT_REPLICAS_AGREE(run);
}

TEST(gathered_gradients_outlast_freezing_and_thawing) {
    const rig run = start(mlp(), several());
    dp_tensor *x = mlp_batch(1, ROWS).x;
    rng random = {1};
    dp_tensor *gradient = random_tensor(&random, DP_SHAPE(ROWS, MLP_CLASSES));
    forward(run, x);
    backward(run, gradient);
    const floats first = gradient_of(run, "fc1.weight");
    const floats second = gradient_of(run, "fc2.weight");
    ASSERT_OK(dp_zero_gradients(run.parallel));
    const char *const frozen[] = {"fc2", "fc1", "fc2.bias"};
    for (int i = 0; i < COUNT_OF(frozen); i++) {
        ASSERT_OK(dp_set_frozen(run.module, "", 0));
        ASSERT_OK(dp_set_frozen(run.module, frozen[i], 1));
        forward(run, x);
        backward(run, gradient);
    }
    ASSERT_CLOSE(gradient_of(run, "fc1.weight"), scaled(first, 2), ROUNDING);
    ASSERT_CLOSE(gradient_of(run, "fc2.weight"), scaled(second, 2), ROUNDING);
    ASSERT_REPLICA_GRADIENTS_AGREE(run);
}

TEST(a_parameter_thaws_in_the_middle_of_an_accumulation) {
    floats results[2];
    for (int i = 0; i < 2; i++) {
        rig run = start_training(mlp(), i == 0 ? 1 : several());
        use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 3));
        for (int step = 0; step < COUNT_OF(schedule); step++) {
            freeze_for_step(run.module, step);
            train_on(run, mlp_batch((uint64_t)step, step % 2 == 0 ? ROWS : 1));
        }
        results[i] = all_parameters(run.module);
    }
    ASSERT_CLOSE(results[1], results[0], ROUNDING);
}

TEST_EACH(a_run_resumes_at_any_point_of_a_thaw, by_placement(COUNT_OF(schedule), 2, 1)) {
    rig runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = start(mlp(), several());
        use_optimizer(&runs[i], &adamw);
        use_trainer(&runs[i], NULL);
    }
    train_on(runs[1], mlp_batch(9, ROWS));
    for (int step = 0; step < COUNT_OF(schedule); step++) {
        for (int i = 0; i < (step > iteration ? 2 : 1); i++) {
            freeze_for_step(runs[i].module, step);
            train_on(runs[i], mlp_batch((uint64_t)step, ROWS));
        }
        if (step == iteration) {
            const char *path = save_all(runs[0], "part-way");
            ASSERT_EQUAL(version_of(path), step < 3 ? 2 : 1);
            ASSERT_OK(
                load_from(path, runs[1].module, DP_LOAD_OPTIONS(.optimizer = runs[1].optimizer)));
        }
    }
    ASSERT(same_bytes(read_whole(save_all(runs[1], "a")), read_whole(save_all(runs[0], "b"))));
}

/* Release 0.1 saved zeros for the moments of frozen parameters. */
TEST_IF(zeros_in_a_file_take_no_memory, on_cpu()) {
    rig run = start(adapted_model(), 1);
    use_optimizer(&run, &adamw);
    const char *path = save_all(run, "zeros");
    ASSERT_EQUAL(version_of(path), 1);
    train_only_adapters(run.module);
    use_optimizer(&run, &adamw);
    const double before = memory_of(run);
    ASSERT_OK(load_from(path, run.module, DP_LOAD_OPTIONS(.optimizer = run.optimizer)));
    ASSERT(memory_of(run) == before);
}

TEST_IF(an_updated_parameter_without_its_moments_is_damage, on_cpu()) {
    rig run = start_training(mlp(), 1);
    ASSERT_OK(dp_set_frozen(run.module, "fc1", 1));
    train_on(run, mlp_batch(1, ROWS));
    const byte_string bytes = read_whole(save_all(run, "whole"));
    strstr(bytes.at + sizeof(uint64_t), "first_moment.fc2.bias")[0] = 'w';
    ASSERT_FAILS(load_from(write_temporary("damaged", bytes), run.module,
                           DP_LOAD_OPTIONS(.optimizer = run.optimizer)),
                 DP_ERROR_FORMAT, "fc2.bias", "lacks a moment");
}
