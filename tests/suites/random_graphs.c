/* The device list never changes the answer: seeded random modules, batches and lists. */
#include "tests/support/observation.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

/* On one GPU, a third of the lists mix it with CPU replicas. */
static const char *random_list(rng *random) {
    int count = on_multi_gpu() ? several() : random_between(random, 1, by_placement(6, 4, 0));
    bool mixed = !on_multi_gpu() && random_between(random, 0, 2) == 0;
    bool shares = random_between(random, 0, 1);
    const char *list = "";
    for (int i = 0; i < count; i++) {
        dp_device device = mixed && random_between(random, 0, 1) ? dp_cpu() : device_at(i);
        list = text("%s%s%s=%d", list, i > 0 ? "," : "", label_of(device),
                    shares ? random_between(random, 1, 5) : 1);
    }
    return list;
}

static dp_parallel_options random_options(rng *random) {
    static const int64_t bucket_bytes[] = {0, 1, 2048};
    dp_parallel_options options = DP_INIT(dp_parallel_options, .devices = random_list(random));
    options.bucket_bytes = bucket_bytes[random_between(random, 0, 2)];
    options.eager = random_between(random, 0, 3) == 0;
    options.cpu_threads = random_between(random, 0, 1);
    options.plan_cache = random_between(random, 0, 2);
    return options;
}

static int64_t random_rows(rng *random) {
    return random_between(random, 1, random_between(random, 0, 2) == 0 ? 4 : 70);
}

/* The same seed gives the same choices, so that two rigs can be trained alike. */
static void train_randomly(rig *run, random_recipe recipe, dp_module *shapes) {
    const uint64_t seed = recipe.seed;
    rng random = {seed};
    dp_optimizer_options optimizer =
        DP_INIT(dp_optimizer_options, .learning_rate = 0.02, .weight_decay = 0.1);
    optimizer.kind = random_between(&random, 0, 1);
    /* A large epsilon keeps AdamW from magnifying the rounding of tiny gradients. */
    optimizer.epsilon = optimizer.kind == DP_OPTIMIZER_ADAMW ? 1e-2 : 0;
    optimizer.momentum = optimizer.kind == DP_OPTIMIZER_SGD ? 0.9 : 0;
    optimizer.clip_norm = random_between(&random, 0, 3) == 0 ? 0.2 : 0;
    optimizer.sharded = seed % 3 == 1;
    dp_trainer_options trainer = DP_SIZED(dp_trainer_options);
    trainer.metric = recipe.has_metric ? "total" : NULL;
    trainer.output = recipe.has_metric ? NULL : "logits";
    trainer.accumulate = random_between(&random, 0, 3) == 0 ? 2 : 1;
    trainer.keep_gradients = random_between(&random, 0, 3) == 0;
    use_optimizer(run, &optimizer);
    use_trainer(run, &trainer);
    ASSERT_OK(dp_zero_gradients(run->parallel));

    int64_t rows[] = {random_rows(&random), 0};
    rows[1] = random_rows(&random);
    for (uint64_t step = 0; step < 5; step++) {
        dp_tensor *labels = random_graph_labels(shapes, &random, rows[step % 2]);
        stimulus given = random_stimulus(shapes, seed + step, rows[step % 2]);
        ASSERT_OK(dp_train_step(run->trainer, given.inputs, &labels));
    }
    ASSERT_OK(dp_trainer_flush(run->trainer));
}

/* If the recipe has positions, only the reference is built for their number. */
static void compare_runs(random_recipe recipe, const dp_parallel_options *options,
                         const dp_parallel_options *reference_options, double tolerance) {
    const uint64_t seed = recipe.seed;
    random_recipe varying = recipe;
    varying.positions = recipe.positions != 0 ? RANDOM_GRAPH_VARYING : 0;
    set_context("seed %d on %s, bucket_bytes %d, eager %d", (int)seed, options->devices,
                (int)options->bucket_bytes, options->eager);
    rig run = start_with(random_graph_of(varying), options);
    rig reference = start_with(random_graph_of(recipe), reference_options);
    rng random = {~seed};
    for (uint64_t i = 0; i < 2; i++) {
        stimulus given = random_stimulus(reference.module, i, random_rows(&random));
        ASSERT_OBSERVED(observe(run, given), observe(reference, given), tolerance);
        ASSERT_REPLICA_GRADIENTS_AGREE(run);
    }

    train_randomly(&run, recipe, reference.module);
    train_randomly(&reference, recipe, reference.module);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(reference).mean_loss, tolerance);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(reference.module), tolerance);
    ASSERT_REPLICAS_AGREE(run);
}

/* Half minimise a metric, and a fifth have a length that varies. */
static random_recipe recipe_for(int seed) {
    return (random_recipe){(uint64_t)seed, .has_metric = seed % 2 == 1,
                           .positions = seed % 5 == 1 ? RANDOM_GRAPH_SHORTEST + seed / 5 % 4 : 0};
}

TEST_EACH(any_list_gives_the_answer_of_one_cpu, by_placement(150, 24, 2)) {
    rng random = {1000 + (uint64_t)iteration};
    dp_parallel_options options = random_options(&random);
    compare_runs(recipe_for(iteration), &options, DP_PARALLEL_OPTIONS(.devices = "cpu"), ROUNDING);
}

/* So that the few modules that GPUs have time for leave nothing out. */
TEST_EACH(so_does_a_module_of_every_operation, by_placement(4, 2, 1)) {
    rng random = {3000 + (uint64_t)iteration};
    dp_parallel_options options = random_options(&random);
    const random_recipe recipe = {(uint64_t)iteration, .has_everything = true, .has_metric = true,
                                  .positions = iteration % 2 == 1 ? 3 : 0};
    compare_runs(recipe, &options, DP_PARALLEL_OPTIONS(.devices = "cpu"), ROUNDING);
}

/* At any precision, and whether kernels are launched one by one or replayed. */
TEST_EACH(the_same_list_gives_the_same_bits, by_placement(30, 9, 0)) {
    rng random = {2000 + (uint64_t)iteration};
    dp_parallel_options options = random_options(&random);
    options.precision = iteration % 3;
    dp_parallel_options again = options;
    again.eager = iteration % 2;
    compare_runs(recipe_for(500 + iteration), &options, &again, 0);
}
