/* Normalisation with parameters that exist already. */
#include "tests/support/support.h"

enum { WEIGHT, BIAS, MEAN, VARIANCE, COUNTER, PARAMETER_COUNT };

static dp_value declare(dp_module *net, dp_value *parameters) {
    static const char *const names[] = {"weight", "bias", "mean", "variance", "counter"};
    static const int32_t kinds[] = {DP_PARAMETER_WEIGHT, DP_PARAMETER_WEIGHT, DP_PARAMETER_BUFFER,
                                    DP_PARAMETER_BUFFER, DP_PARAMETER_COUNTER};
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        parameters[i] = dp_parameter(
            net, names[i], i == COUNTER ? DP_SCALAR : DP_SHAPE(3),
            DP_PARAMETER_OPTIONS(.kind = kinds[i], .scale = i == WEIGHT || i == VARIANCE));
    }
    return dp_input(net, "x", DP_F32, DP_SHAPE(3));
}

static dp_value batch_norm_with(dp_module *net, dp_value x, const dp_value *p) {
    return dp_batch_norm_using(net, x, p[WEIGHT], p[BIAS], p[MEAN], p[VARIANCE], p[COUNTER], NULL);
}

static floats trained(dp_module *net, dp_value logits) {
    rng random = {1};
    dp_output(net, "logits", logits);
    const rig run = start_training(net, several());
    for (int step = 0; step < 2; step++) {
        dp_tensor *x = random_tensor(&random, DP_SHAPE(7, 3));
        train(run, x, random_labels(&random, 7, 3));
    }
    return all_parameters(net);
}

TEST_EACH(they_train_as_the_named_layers_do, 2) {
    dp_value p[PARAMETER_COUNT];
    dp_module *named = empty_module(0);
    dp_module *net = empty_module(0);
    dp_value x = dp_input(named, "x", DP_F32, DP_SHAPE(3));
    const floats expected = trained(named, iteration ? dp_layer_norm(named, "norm", x, NULL)
                                                     : dp_batch_norm(named, "norm", x, NULL));
    x = declare(net, p);
    const floats actual =
        trained(net, iteration ? dp_layer_norm_using(net, x, p[WEIGHT], p[BIAS], NULL)
                               : batch_norm_with(net, x, p));
    ASSERT_SAME_BITS(part_of(actual, 0, expected.count), expected);
}

TEST_EACH(batch_norm_refuses_the_wrong_parameters, by_placement(4, 0, 0)) {
    static const char *const causes[] = {"`running_mean`", "`bias`", "`weight`", "twice"};
    dp_value p[PARAMETER_COUNT];
    dp_module *net = empty_module(0);
    dp_value x = declare(net, p);
    p[MEAN] = iteration == 0 ? p[BIAS] : p[MEAN];
    p[BIAS] = iteration == 1 ? dp_no_value() : p[BIAS];
    p[WEIGHT] = iteration == 2 ? dp_parameter(net, "long", DP_SHAPE(4), NULL) : p[WEIGHT];
    p[VARIANCE] = iteration == 3 ? p[MEAN] : p[VARIANCE];
    batch_norm_with(net, x, p);
    ASSERT_REFUSED(dp_module_status(net), "dp_batch_norm_using", causes[iteration]);
}

TEST_EACH(layer_norm_refuses_the_wrong_values, by_placement(3, 0, 0)) {
    static const char *const causes[] = {"`weight`: no value", "`weight` must be",
                                         "the same value"};
    dp_value p[PARAMETER_COUNT];
    dp_module *net = empty_module(0);
    dp_value x = declare(net, p);
    const dp_value weights[] = {dp_no_value(), x, p[BIAS]};
    dp_layer_norm_using(net, x, weights[iteration], p[BIAS], NULL);
    ASSERT_REFUSED(dp_module_status(net), "dp_layer_norm_using", causes[iteration]);
}
