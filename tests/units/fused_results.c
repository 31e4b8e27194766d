/* Fusion never changes the answer: seeded random modules, with all the rules or a random set of
 * them, against the same with none. */
/* Placements: cpu gpu */
#include "runtime/parallel/handle.h"
#include "runtime/plan/rules/rules.h"
#include "tests/support/observation.h"
#include "tests/support/random_images.h"
#include "tests/support/support.h"

enum { FIRST_SEED = 7000 };

static rig start_skipping(dp_module *net, uint64_t seed, uint32_t skipped_rules,
                          dp_precision precision) {
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1 + (int)(seed % 3 == 0)),
                                                  .precision = (int32_t)precision));
    run.parallel->cache.skipped_rules = skipped_rules;
    return run;
}

/* Returns how far the weights moved. */
static floats train_twice(rig *run, uint64_t seed, int64_t rows) {
    rng random = {seed};
    floats undo = scaled(all_parameters(run->module), -1);
    use_plain_sgd(run, 0.5);
    use_trainer(run, DP_TRAINER_OPTIONS(.output = "logits", .accumulate = seed % 5 == 0 ? 2 : 1));
    ASSERT_OK(dp_zero_gradients(run->parallel));
    for (uint64_t step = 0; step < 2; step++) {
        dp_tensor *labels = random_graph_labels(run->module, &random, rows);
        ASSERT_OK(
            dp_train_step(run->trainer, random_stimulus(run->module, step, rows).inputs, &labels));
    }
    return plus(all_parameters(run->module), undo);
}

/* Every other seed has all the rules. */
static uint32_t skipped_for(uint64_t seed) {
    rng random = {seed};
    uint32_t skipped = seed % 2 == 0 ? 0 : (uint32_t)random_between(&random, 0, 1 << 24);
    set_context("seed %d, without the rules %#x", (int)seed, skipped);
    return skipped;
}

static int64_t rows_for(uint64_t seed) {
    rng random = {~seed};
    return random_between(&random, 8, 70);
}

TEST_EACH(in_fp32, by_placement(120, 24, 0)) {
    uint64_t seed = FIRST_SEED + (uint64_t)iteration;
    rig fused = start_skipping(random_graph(seed), seed, skipped_for(seed), DP_PRECISION_FP32);
    rig plain = start_skipping(random_graph(seed), seed, UINT32_MAX, DP_PRECISION_FP32);
    stimulus given = random_stimulus(fused.module, seed, rows_for(seed));
    ASSERT_OBSERVED(observe(fused, given), observe(plain, given), ROUNDING);
    ASSERT_CLOSE(train_twice(&fused, seed, rows_for(seed)),
                 train_twice(&plain, seed, rows_for(seed)), 10 * ROUNDING);
}

/* The two round at different places, and a deep module magnifies that. So each is measured against
 * fp32, and the fused one must be no further off, by more than one operation's tolerance. */
TEST_EACH(in_bf16, by_placement(60, 24, 0)) {
    uint64_t seed = FIRST_SEED + (uint64_t)iteration;
    rig run = start_skipping(smooth_random_graph(seed), seed, skipped_for(seed), DP_PRECISION_BF16);
    stimulus given = random_stimulus(run.module, seed, rows_for(seed));
    observation fused = observe(run, given);
    observation plain = observe(
        start_skipping(smooth_random_graph(seed), seed, UINT32_MAX, DP_PRECISION_BF16), given);
    observation exact = observe(
        start_with(smooth_random_graph(seed), DP_PARALLEL_OPTIONS(.devices = "cpu")), given);
    for (int32_t i = 0; i < exact.count; i++) {
        if (exact.arrays[i].count == 0) {
            continue;
        }
        double plain_error = largest_magnitude(plus(plain.arrays[i], scaled(exact.arrays[i], -1)));
        ASSERT_WITHIN(fused.arrays[i], exact.arrays[i],
                      plain_error + allowed_distance(exact, i, BF16_TOLERANCE));
    }
}

/* Those that the plan of a training step uses. It releases the rig. */
static uint32_t rules_in_training(rig *run, uint64_t seed) {
    uint32_t used = 0;
    train_twice(run, seed, 8);
    const dp_plan *plan = dp_cache_latest(&run->parallel->cache)->programs[0].plan;
    for (int32_t i = 0; i < plan->task_count; i++) {
        used |= plan->tasks[i].rules;
    }
    release_owned();
    return used;
}

/* Otherwise the comparisons here and in fused_images.c would prove nothing of some rule. */
TEST_IF(the_random_modules_bring_every_rule_into_play, on_cpu()) {
    uint32_t used = 0;
    for (uint64_t seed = FIRST_SEED; seed < FIRST_SEED + 120; seed++) {
        rig run = start_skipping(random_graph(seed), seed, skipped_for(seed), DP_PRECISION_BF16);
        used |= rules_in_training(&run, seed);
    }
    for (uint64_t seed = 9000; seed < 9040; seed++) {
        rig run = start(random_image_graph(seed), 1);
        used |= rules_in_training(&run, seed);
    }
    for (int32_t rule = 0; rule < dp_rule_count; rule++) {
        set_context("the rule \"%s\"", dp_rules[rule].name);
        ASSERT(dp_has_bit(used, rule));
    }
}
