/* A sharded optimizer gives the answer of one device, in less memory. */
#include "tests/support/support.h"

enum { HIDDEN = 150, ROWS = 11 };

/* Its parameters straddle parts and chunks, and the loss does not reach one layer. The large
 * epsilon keeps a batch of two rows from magnifying rounding. */
static dp_module *model(int stages) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_linear_with(net, "fc1", x, HIDDEN, DP_LINEAR_OPTIONS(.no_bias = 1));
    x = dp_dropout(
        net, dp_tanh(net, dp_batch_norm(net, "norm", x, DP_BATCH_NORM_OPTIONS(.epsilon = 0.1))),
        0.25);
    dp_linear(net, "unused", x, 9);
    dp_set_stage(net, stages - 1);
    dp_output(net, "logits", dp_linear(net, "fc2", x, MLP_CLASSES));
    return net;
}

/* A large epsilon keeps AdamW from magnifying the rounding of tiny gradients. */
#define ADAMW .learning_rate = 0.02, .weight_decay = 0.1, .epsilon = 1e-2

typedef struct recipe {
    dp_optimizer_options optimizer;
    dp_trainer_options trainer;
    int64_t bucket_bytes;
} recipe;

static const recipe recipes[] = {
    {{ADAMW, .clip_norm = 0.3, .average_decay = 0.5}, {.accumulate = 1}, 1024},
    {{ADAMW}, {.accumulate = 3}, 0},
    {{.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.05, .momentum = 0.9, .clip_norm = 0.3},
     {.accumulate = 2, .keep_gradients = 1},
     1},
    {{.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.05}, {.accumulate = 1}, 4096}};

static rig equip(rig run, recipe given, bool sharded) {
    given.optimizer.size = sizeof given.optimizer;
    given.trainer.size = sizeof given.trainer;
    given.optimizer.sharded = sharded;
    use_optimizer(&run, &given.optimizer);
    use_trainer(&run, &given.trainer);
    return run;
}

static rig start_sharded(dp_module *net, const char *list, recipe given) {
    return equip(
        start_with(net, DP_PARALLEL_OPTIONS(.devices = list, .bucket_bytes = given.bucket_bytes)),
        given, true);
}

static rig start_single(recipe given) {
    return equip(start_with(model(1), DP_PARALLEL_OPTIONS(.devices = "cpu")), given, false);
}

/* Some batches leave replicas idle. */
static void train_between(rig run, int first, int end) {
    for (int step = first; step < end; step++) {
        train_on(run, mlp_batch((uint64_t)step, step % 4 == 2 ? 2 : ROWS));
    }
    ASSERT_OK(dp_trainer_flush(run.trainer));
}

static void assert_alike(rig run, rig single) {
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(single).mean_loss, ROUNDING);
    ASSERT_NEAR(metrics_of(run).gradient_norm, metrics_of(single).gradient_norm, ROUNDING);
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        const char *name = parameter_info(run.module, i).name;
        ASSERT_WITHIN(parameter_of(run.module, name), parameter_of(single.module, name), ROUNDING);
    }
    ASSERT_REPLICAS_AGREE(run);
}

TEST_REPLICAS(it_gives_the_answer_of_one_device) {
    for (int i = 0; i < COUNT_OF(recipes); i++) {
        set_context("recipe %d", i);
        rig run = start_sharded(model(1), devices(replicas), recipes[i]);
        const rig single = start_single(recipes[i]);
        train_between(run, 0, 7);
        train_between(single, 0, 7);
        assert_alike(run, single);
        if (recipes[i].trainer.keep_gradients) {
            ASSERT_CLOSE(all_gradients(run), all_gradients(single), ROUNDING);
        }
        if (recipes[i].optimizer.average_decay > 0) {
            ASSERT_OK(dp_use_average(run.optimizer, 1));
            ASSERT_OK(dp_use_average(single.optimizer, 1));
            assert_alike(run, single);
        }
        stop(&run);
    }
}

TEST_EACH(so_it_does_with_stages_and_on_a_mixed_list, by_placement(1, 2, 0)) {
    const char *list = iteration == 0 ? devices(6) : text("%s,cpu", devices(2));
    const rig run = start_sharded(model(2 - iteration), list, recipes[0]);
    const rig single = start_single(recipes[0]);
    train_between(run, 0, 4);
    train_between(single, 0, 4);
    assert_alike(run, single);
}

TEST_IF(so_it_does_with_micro_batches, !on_multi_gpu()) {
    recipe given = recipes[0];
    given.trainer.micro_batches = 3;
    const rig runs[] = {start_sharded(model(2), devices(4), given), start_single(recipes[0])};
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(dp_set_frozen(runs[i].module, "norm", 1));
        train_between(runs[i], 0, 4);
    }
    assert_alike(runs[0], runs[1]);
}

TEST(it_updates_from_backward_s_gradients_and_keeps_them) {
    const rig runs[] = {start_sharded(model(1), devices(several()), recipes[0]),
                        start_single(recipes[0])};
    for (int i = 0; i < 2; i++) {
        rng random = {1};
        for (int pass = 0; pass < 4; pass++) {
            forward(runs[i], mlp_batch((uint64_t)pass, ROWS).x);
            backward(runs[i], random_tensor(&random, DP_SHAPE(ROWS, MLP_CLASSES)));
            if (pass == 1) {
                set_gradient(runs[i], "unused.bias", random_floats(&random, 9));
            }
            ASSERT_OK(pass % 2 == 1 ? dp_optimizer_step(runs[i].optimizer) : DP_OK);
        }
    }
    assert_alike(runs[0], runs[1]);
    ASSERT_CLOSE(all_gradients(runs[0]), all_gradients(runs[1]), ROUNDING);
}

/* Each change gives the moments other owners. The last comes in the middle of an accumulation. */
TEST(moments_outlast_freezing_and_thawing) {
    recipe given = recipes[0];
    given.trainer.accumulate = 2;
    const char *const frozen[] = {"fc2", "fc2", "fc1", "fc1", "", "", "norm", "fc2.bias"};
    const rig runs[] = {start_sharded(model(1), devices(several()), given), start_single(given)};
    for (int i = 0; i < 2; i++) {
        for (int step = 0; step < 10; step++) {
            ASSERT_OK(dp_set_frozen(runs[i].module, "", 0));
            ASSERT_OK(dp_set_frozen(runs[i].module, "norm.weight", step < 9));
            ASSERT_OK(step < COUNT_OF(frozen) ? dp_set_frozen(runs[i].module, frozen[step], 1)
                                              : DP_OK);
            train_on(runs[i], mlp_batch((uint64_t)step, ROWS));
        }
    }
    assert_alike(runs[0], runs[1]);
}

/* With no clipping, the same sums give the same update, and the bf16 weights must follow it. */
TEST_EACH(sharding_changes_no_bit, by_placement(2, 2, 0)) {
    rig runs[2];
    for (int sharded = 0; sharded < 2; sharded++) {
        const dp_parallel_options *options =
            DP_PARALLEL_OPTIONS(.devices = devices(several()), .precision = DP_PRECISION_BF16,
                                .bucket_bytes = 1024, .bf16_gradients = iteration, .no_fusion = 1);
        runs[sharded] = equip(start_with(model(1), options), recipes[1], sharded);
        train_between(runs[sharded], 0, 7);
    }
    ASSERT_SAME_BITS(all_parameters(runs[1].module), all_parameters(runs[0].module));
}

TEST(gradients_scatter_in_bf16_too) {
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = devices(several()), .bucket_bytes = 1024,
                            .bf16_gradients = 1);
    const rig runs[] = {equip(start_with(model(1), options), recipes[3], true),
                        start_single(recipes[3])};
    const floats initial = scaled(parameter_of(runs[0].module, "fc1.weight"), -1);
    train_between(runs[0], 0, 2);
    train_between(runs[1], 0, 2);
    ASSERT_CLOSE(plus(parameter_of(runs[0].module, "fc1.weight"), initial),
                 plus(parameter_of(runs[1].module, "fc1.weight"), initial), BF16_TOLERANCE);
    ASSERT_REPLICAS_AGREE(runs[0]);
    char plan[16384];
    ASSERT_OK(dp_get_plan_text(runs[0].parallel, 0, plan, sizeof plan, NULL));
    ASSERT_CONTAINS(plan, "in bf16");
    ASSERT_CONTAINS(plan, "all-gather");
    ASSERT_CONTAINS(plan, "overlapped reduce-scatter");
    ASSERT(strstr(plan, "overlapped reduce-scatter") < strstr(plan, "\"fc1\" backward"));
}

TEST_REPLICAS(the_moments_are_divided_among_the_replicas) {
    double memory[2];
    double weights = 0;
    for (int sharded = 0; sharded < 2; sharded++) {
        rig run =
            equip(start(mlp_with(MLP_INPUTS, 20000, MLP_CLASSES), replicas), recipes[1], sharded);
        train_between(run, 0, 1);
        weights = (double)all_parameters(run.module).count * sizeof(float);
        memory[sharded] = (double)usage_of(run, replicas - 1).memory_bytes;
        stop(&run);
    }
    ASSERT_NEAR(memory[0] - memory[1], 2 * weights * (replicas - 1) / replicas, 0.01);
}

TEST(a_step_that_is_skipped_changes_nothing) {
    recipe given = recipes[0];
    given.optimizer.skip_nonfinite = 1;
    const rig runs[] = {start_sharded(mlp(), devices(several()), given),
                        equip(start(mlp(), 1), given, false)};
    const batch poisoned = mlp_batch(1, ROWS);
    ((float *)dp_tensor_data(poisoned.x))[0] = NAN;
    for (int i = 0; i < 2; i++) {
        train_between(runs[i], 0, 2);
        const floats before = all_parameters(runs[i].module);
        train_on(runs[i], poisoned);
        ASSERT_SAME_BITS(all_parameters(runs[i].module), before);
        train_between(runs[i], 2, 4);
    }
    ASSERT_EQUAL(metrics_of(runs[0]).skipped_updates, 1);
    assert_alike(runs[0], runs[1]);
}

TEST(a_pool_follows_it) {
    const rig run = start_sharded(model(1), devices(several()), recipes[0]);
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(run.module, DP_POOL_OPTIONS(.devices = devices(1)), &pool));
    OWN(pool);
    train_between(run, 0, 3);
    ASSERT_OK(dp_synchronize(run.parallel));
    dp_tensor *x = mlp_batch(9, 3).x;
    dp_tensor *served = NULL;
    ASSERT_OK(dp_pool_forward(pool, &x, NULL, &served, NULL));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_CLOSE(values_of(OWN(served)), forward(run, x), ROUNDING);
}

static const char *save_all(rig run, const char *name) {
    ASSERT_OK(dp_checkpoint_save(run.module, temporary_path(name),
                                 DP_SAVE_OPTIONS(.optimizer = run.optimizer)));
    return temporary_path(name);
}

TEST(a_checkpoint_resumes_on_any_number_of_devices) {
    const rig unbroken = start_sharded(model(1), devices(several()), recipes[0]);
    ASSERT_OK(dp_set_frozen(unbroken.module, "fc2.bias", 1));
    train_between(unbroken, 0, 3);
    const char *path = save_all(unbroken, "early");
    train_between(unbroken, 3, 6);
    const rig others[] = {start_sharded(model(1), devices(several()), recipes[0]),
                          start_sharded(model(1), "cpu,cpu,cpu,cpu,cpu", recipes[0]),
                          start_single(recipes[0])};
    for (int i = 0; i < COUNT_OF(others); i++) {
        set_context("list %d", i);
        ASSERT_OK(dp_set_frozen(others[i].module, "", 1));
        train_between(others[i], 8, 9);
        ASSERT_OK(
            load_from(path, others[i].module, DP_LOAD_OPTIONS(.optimizer = others[i].optimizer)));
        ASSERT_OK(dp_set_frozen(others[i].module, "", 0));
        ASSERT_OK(dp_set_frozen(others[i].module, "fc2.bias", 1));
        train_between(others[i], 3, 6);
        assert_alike(others[i], unbroken);
    }
    ASSERT_SAME_BITS(all_parameters(others[0].module), all_parameters(unbroken.module));
    ASSERT(same_bytes(read_whole(save_all(others[0], "a")), read_whole(save_all(unbroken, "b"))));
}

TEST_IF(a_handle_changes_between_sharded_optimizers_and_others, on_cpu()) {
    rig runs[] = {start(model(1), 3), start(model(1), 1)};
    for (int i = 0; i < 2; i++) {
        for (int round = 0; round < 3; round++) {
            runs[i] = equip(runs[i], recipes[round], round != 1);
            train_between(runs[i], 0, 3);
        }
    }
    assert_alike(runs[0], runs[1]);
}
