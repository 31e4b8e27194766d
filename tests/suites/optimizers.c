/* Both optimizers against PyTorch's formulas, on given gradients. */
/* Placements: cpu gpu */
#include "tests/support/reference.h"
#include "tests/support/support.h"

#define SGD(...) DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, __VA_ARGS__)
#define ADAMW(...) DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_ADAMW, __VA_ARGS__)

static const dp_optimizer_options settings[] = {
    ADAMW(.learning_rate = 0),
    ADAMW(.learning_rate = 0.05, .weight_decay = 0.3),
    ADAMW(.learning_rate = 0.05, .beta1 = 0.5, .beta2 = 0.8, .epsilon = 0.1),
    ADAMW(.learning_rate = 0.05, .beta1 = DP_ZERO, .beta2 = DP_ZERO, .epsilon = DP_ZERO),
    ADAMW(.learning_rate = 0.05, .epsilon = 0.01, .clip_norm = 0.5, .skip_nonfinite = 1),
    SGD(.learning_rate = 0),
    SGD(.learning_rate = 0.1, .weight_decay = 0.2),
    SGD(.learning_rate = 0.05, .momentum = 0.9),
    SGD(.learning_rate = 0.05, .momentum = 0.8, .dampening = 0.3, .weight_decay = 0.1),
    SGD(.learning_rate = 0.05, .momentum = 0.8, .nesterov = 1, .weight_decay = 0.1),
    SGD(.learning_rate = 0.1, .dampening = 0.5), /* which needs momentum to have an effect */
    SGD(.learning_rate = 0.1, .momentum = 0.5, .weight_decay = 0.1, .clip_norm = 2),
    SGD(.learning_rate = 0.1, .clip_norm = 1e6),
};

/* Both have state that depends on a parameter's count of steps. */
static const dp_optimizer_options stateful[] = {
    ADAMW(.learning_rate = 0.05, .weight_decay = 0.1),
    SGD(.learning_rate = 0.05, .momentum = 0.9, .dampening = 0.4, .weight_decay = 0.1),
};

enum { FC1_WEIGHT, FC1_BIAS, FC2_WEIGHT, FC2_BIAS };

typedef struct comparison {
    rig run;
    reference_optimizer formula;
    rng random;
} comparison;

static comparison start_comparison(dp_module *module, const dp_optimizer_options *options,
                                   int replicas) {
    comparison both = {start(module, replicas), optimizer_by_formula(module, options), {5}};
    use_optimizer(&both.run, options);
    return both;
}

/* Steps with random gradients for the first `parameters`, and none for the rest. */
static void step_both(comparison *both, int32_t parameters) {
    for (int32_t i = 0; i < parameters; i++) {
        reference_parameter *parameter = &both->formula.parameters[i];
        parameter->gradient = random_floats(&both->random, parameter->count);
        set_gradient(both->run, parameter->name, parameter->gradient);
    }
    ASSERT_OK(dp_optimizer_step(both->run.optimizer));
    double norm = step_by_formula(&both->formula);
    bool measured = both->formula.options.clip_norm > 0 || both->formula.options.skip_nonfinite;
    ASSERT_NEAR(metrics_of(both->run).gradient_norm, measured ? norm : 0, 1e-5);
    ASSERT_WEIGHTS_FOLLOW(both->run.module, &both->formula);
    ASSERT_REPLICAS_AGREE(both->run);
}

static void step_all(comparison *both, int steps) {
    for (int step = 0; step < steps; step++) {
        step_both(both, both->formula.count);
    }
}

TEST_EACH(every_option_follows_the_formula, COUNT_OF(settings)) {
    comparison both =
        start_comparison(mlp_with(37, 53, 3), &settings[iteration], 1 + iteration % 3);
    step_all(&both, 8);
    ASSERT_EQUAL(metrics_of(both.run).updates, 8);
    ASSERT(metrics_of(both.run).loss == 0);
}

TEST(null_options_mean_adamw_with_no_decay) {
    comparison both = start_comparison(mlp(), &settings[0], 1);
    use_optimizer(&both.run, NULL);
    step_all(&both, 3);
}

TEST_EACH(the_learning_rate_can_change_at_every_step, COUNT_OF(stateful)) {
    static const double rates[] = {0.05, 0.05, 0.05, 0.2, 0, 0.01, 0.1};
    comparison both = start_comparison(mlp(), &stateful[iteration], several());
    for (int i = 0; i < COUNT_OF(rates); i++) {
        ASSERT_OK(dp_set_learning_rate(both.run.optimizer, rates[i]));
        both.formula.options.learning_rate = rates[i];
        step_all(&both, 1);
    }
}

TEST_EACH(settings_can_differ_by_parameter, COUNT_OF(stateful)) {
    comparison both = start_comparison(mlp(), &stateful[iteration], several());
    reference_parameter *parameters = both.formula.parameters;
    step_all(&both, 2);

    ASSERT_OK(dp_set_weight_decay(both.run.optimizer, "", 0.5));
    ASSERT_OK(dp_set_weight_decay(both.run.optimizer, "*.bias", 0));
    parameters[FC1_WEIGHT].weight_decay = parameters[FC2_WEIGHT].weight_decay = 0.5;
    parameters[FC1_BIAS].weight_decay = parameters[FC2_BIAS].weight_decay = 0;
    step_all(&both, 2);

    ASSERT_OK(dp_set_learning_rate_scale(both.run.optimizer, "fc1", 0.1));
    ASSERT_OK(dp_set_learning_rate_scale(both.run.optimizer, "fc2.bias", 0));
    parameters[FC1_WEIGHT].learning_rate_scale = parameters[FC1_BIAS].learning_rate_scale = 0.1;
    parameters[FC2_BIAS].learning_rate_scale = 0;
    step_all(&both, 2);
}

TEST_EACH(a_thawed_parameter_counts_its_own_steps, COUNT_OF(stateful)) {
    comparison both = start_comparison(mlp(), &stateful[iteration], several());
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(dp_set_frozen(both.run.module, "fc2", 1));
        step_both(&both, FC2_WEIGHT);
        step_both(&both, FC2_WEIGHT);
        ASSERT_OK(dp_set_frozen(both.run.module, "fc2", 0));
        step_all(&both, 2);
    }
}

TEST_EACH(a_parameter_with_no_gradient_is_passed_over, COUNT_OF(stateful)) {
    comparison both = start_comparison(mlp(), &stateful[iteration], several());
    step_all(&both, 2);
    floats before = parameter_of(both.run.module, "fc2.bias");
    step_both(&both, FC2_BIAS);
    ASSERT_SAME_BITS(parameter_of(both.run.module, "fc2.bias"), before);
    step_all(&both, 2);
}

TEST_EACH(a_new_optimizer_starts_with_no_state, COUNT_OF(stateful)) {
    comparison both = start_comparison(mlp(), &stateful[0], several());
    step_all(&both, 2);
    use_optimizer(&both.run, &stateful[iteration]);
    both.formula = optimizer_by_formula(both.run.module, &stateful[iteration]);
    step_all(&both, 2);
    ASSERT_EQUAL(metrics_of(both.run).updates, 2);
}

/* More parameters than fit the arguments of one kernel launch. */
TEST(hundreds_of_parameters_are_all_updated) {
    dp_module *net = empty_module(1);
    dp_value value = dp_input(net, "x", DP_F32, DP_SHAPE(3));
    for (int layer = 0; layer < 110; layer++) {
        value = dp_linear(net, text("fc%d", layer), value, 2 + layer % 5);
    }
    dp_output(net, "y", value);
    comparison both = start_comparison(net, &settings[4], 2);
    step_all(&both, 2);
}
