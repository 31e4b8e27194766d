/* Fusion never changes the answer: seeded random modules, with all the rules or a random set of
 * them, against the same with none. */
/* Placements: cpu gpu */
#include "runtime/parallel/handle.h"
#include "runtime/plan/rules/rules.h"
#include "tests/support/observation.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

static rig start_skipping(uint64_t seed, uint32_t skipped_rules, dp_precision precision) {
    rig run =
        start_with((precision == DP_PRECISION_BF16 ? smooth_random_graph : random_graph)(seed),
                   DP_PARALLEL_OPTIONS(.devices = devices(1 + (int)(seed % 3 == 0)),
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

static void compare(int iteration, dp_precision precision, double tolerance) {
    uint64_t seed = 7000 + (uint64_t)iteration;
    rng random = {seed};
    uint32_t skipped = iteration % 2 == 0 ? 0 : (uint32_t)random_between(&random, 0, 1 << 24);
    int64_t rows = random_between(&random, 8, 70);
    set_context("seed %d, without the rules %#x", (int)seed, skipped);
    rig fused = start_skipping(seed, skipped, precision);
    rig plain = start_skipping(seed, UINT32_MAX, precision);
    stimulus given = random_stimulus(fused.module, seed, rows);
    ASSERT_OBSERVED(observe(fused, given), observe(plain, given), tolerance);
    if (precision == DP_PRECISION_FP32) {
        ASSERT_CLOSE(train_twice(&fused, seed, rows), train_twice(&plain, seed, rows),
                     10 * tolerance);
    }
}

TEST_EACH(in_fp32, by_placement(200, 40, 0)) {
    compare(iteration, DP_PRECISION_FP32, ROUNDING);
}

TEST_EACH(in_bf16, by_placement(100, 40, 0)) {
    compare(iteration, DP_PRECISION_BF16, BF16_TOLERANCE);
}

/* Otherwise the comparisons above would prove nothing of some rule. */
TEST_IF(the_random_modules_bring_every_rule_into_play, on_cpu()) {
    uint32_t used = 0;
    for (uint64_t seed = 7000; seed < 7200; seed++) {
        rng random = {seed};
        rig run =
            start_skipping(seed, seed % 2 == 0 ? 0 : (uint32_t)random_between(&random, 0, 1 << 24),
                           DP_PRECISION_BF16);
        train_twice(&run, seed, 8);
        const dp_plan *plan = dp_cache_latest(&run.parallel->cache)->programs[0].plan;
        for (int32_t i = 0; i < plan->task_count; i++) {
            used |= plan->tasks[i].rules;
        }
        release_owned();
    }
    for (int32_t rule = 0; rule < dp_rule_count; rule++) {
        set_context("the rule \"%s\"", dp_rules[rule].name);
        ASSERT(dp_has_bit(used, rule));
    }
}
