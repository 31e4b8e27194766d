/* Fusion never changes the answer of seeded random convolutional modules. */
/* Placements: cpu gpu */
#include "runtime/parallel/handle.h"
#include "runtime/plan/rules/rules.h"
#include "tests/support/observation.h"
#include "tests/support/random_images.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

typedef struct trial {
    uint64_t seed;
    uint32_t skipped_rules;
    int replicas;
    int64_t rows;
} trial;

static trial trial_for(int iteration) {
    trial made = {9000 + (uint64_t)iteration, .replicas = iteration % 3 == 0 ? 3 : 1};
    rng random = {made.seed};
    uint32_t some = (uint32_t)random_between(&random, 0, 1 << 30);
    made.skipped_rules =
        iteration % 2 == 0 ? 0 : some & (uint32_t)random_between(&random, 0, 1 << 30);
    made.rows = random_between(&random, 2, 9);
    set_context("seed %d, without the rules %#x", (int)made.seed, made.skipped_rules);
    return made;
}

static rig start_skipping(trial given, uint32_t skipped_rules, dp_precision precision) {
    rig run = start_with(
        random_image_graph(given.seed),
        DP_PARALLEL_OPTIONS(.devices = devices(given.replicas), .precision = (int32_t)precision));
    run.parallel->cache.skipped_rules = skipped_rules;
    return run;
}

/* Returns how far the weights and the running statistics moved. */
static floats train_once(rig *run, trial given) {
    rng random = {given.seed};
    floats undo = scaled(all_parameters(run->module), -1);
    use_plain_sgd(run, 0.5);
    use_trainer(run, DP_TRAINER_OPTIONS(.output = "logits"));
    ASSERT_OK(dp_zero_gradients(run->parallel));
    dp_tensor *labels = random_graph_labels(run->module, &random, given.rows);
    ASSERT_OK(
        dp_train_step(run->trainer, random_stimulus(run->module, 1, given.rows).inputs, &labels));
    return plus(all_parameters(run->module), undo);
}

TEST_EACH(in_fp32, can_convolve() ? by_placement(300, 30, 0) : 0) {
    const trial given = trial_for(iteration);
    rig fused = start_skipping(given, given.skipped_rules, DP_PRECISION_FP32);
    rig plain = start_skipping(given, UINT32_MAX, DP_PRECISION_FP32);
    stimulus inputs = random_stimulus(fused.module, given.seed, given.rows);
    ASSERT_OBSERVED(observe(fused, inputs), observe(plain, inputs), ROUNDING);
    ASSERT_CLOSE(train_once(&fused, given), train_once(&plain, given), ROUNDING);
    ASSERT_OK(dp_set_mode(fused.parallel, DP_MODE_EVAL));
    ASSERT_OK(dp_set_mode(plain.parallel, DP_MODE_EVAL));
    ASSERT_CLOSE(values_of(forward_all(fused, inputs.inputs)[0]),
                 values_of(forward_all(plain, inputs.inputs)[0]), ROUNDING);
}

static double distance(floats a, floats b) {
    double sum = 0;
    for (int64_t i = 0; i < a.count; i++) {
        sum += pow(a.at[i] - b.at[i], 2);
    }
    return sqrt(sum);
}

static floats gradients_of(trial given, uint32_t skipped_rules, dp_precision precision) {
    rig run = start_skipping(given, skipped_rules, precision);
    observe(run, random_stimulus(run.module, given.seed, given.rows));
    return all_gradients(run);
}

/* In bf16, one rounding less can tip a ReLU or a maximum, so single elements may differ by any
 * amount. As a whole, the gradient must stay about as near to fp32's as the unfused one is. */
TEST_EACH(in_bf16, can_convolve() ? by_placement(100, 60, 0) : 0) {
    trial given = trial_for(iteration);
    given.rows += 24;
    floats exact = gradients_of(given, UINT32_MAX, DP_PRECISION_FP32);
    floats plain = gradients_of(given, UINT32_MAX, DP_PRECISION_BF16);
    floats fused = gradients_of(given, given.skipped_rules, DP_PRECISION_BF16);
    ASSERT(distance(fused, exact) <= 2 * distance(plain, exact));
}

static dp_value conv_norm(dp_module *net, dp_value x, int channels, int taps, int stride) {
    const char *name = text("p%d", dp_parameter_count(net));
    x = dp_conv2d(net, text("%s.conv", name), x, channels, taps, taps,
                  DP_CONV2D_OPTIONS(.stride = {stride, stride}, .padding = {taps / 2, taps / 2},
                                    .no_bias = 1));
    return dp_batch_norm(net, name, x, NULL);
}

/* A GPU's blocks take several tiles each, and the last tiles are cut short both ways. */
TEST_EACH(sums_taken_by_convolutions_match_separate_ones,
          can_convolve() ? by_placement(0, 3, 0) : 0) {
    const struct {
        int stem, narrow, wide, rows;
    } sizes[] = {{64, 24, 104, 41}, {24, 136, 264, 67}, {104, 520, 1032, 9}};
    observation seen[2];
    for (int separate = 0; separate < 2; separate++) {
        dp_module *net = empty_module(1);
        dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, 70, 45));
        x = dp_relu(net, conv_norm(net, x, sizes[iteration].stem, 7, 2));
        x = dp_relu(net, conv_norm(net, x, sizes[iteration].wide, 1, 1));
        dp_value branch =
            dp_relu(net, conv_norm(net, x, sizes[iteration].narrow, iteration == 0 ? 3 : 1, 1));
        x = dp_add(net, x,
                   conv_norm(net, branch, sizes[iteration].wide, iteration == 0 ? 3 : 1, 1));
        dp_output(net, "y", dp_avg_pool2d(net, x, 35, 23, NULL));
        rig run = start_with(
            net, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16));
        for (int32_t rule = 0; separate && rule < dp_rule_count; rule++) {
            bool sums = strcmp(dp_rules[rule].name, "BatchNorm's statistics") == 0 ||
                        strcmp(dp_rules[rule].name, "BatchNorm's gradient sums") == 0;
            run.parallel->cache.skipped_rules |= (uint32_t)sums << rule;
        }
        seen[separate] = observe(run, random_stimulus(net, 1, sizes[iteration].rows));
    }
    ASSERT_OBSERVED(seen[0], seen[1], BF16_TOLERANCE);
}
