/* Each operation's backward against central differences of its forward. */
/* Placements: cpu gpu */
#include "tests/support/catalogue.h"
#include "tests/support/support.h"

enum { ROWS = 3, PROBES = 12 };

/* Small enough to stay on one side of a kink, and large enough to rise above fp32's rounding. */
#define STEP 0x1p-8F
#define TOLERANCE 2e-3

/* An input or a parameter, whose values the test moves. */
typedef struct variable {
    const char *name;
    dp_tensor *input; /* NULL for a parameter */
    floats values;
} variable;

static double objective_at(rig run, stimulus given, variable moved, int64_t index, float step) {
    floats values = scaled(moved.values, 1);
    values.at[index] += step;
    if (moved.input != NULL) {
        ASSERT_OK(dp_tensor_write(moved.input, values.at, dp_tensor_bytes(moved.input)));
    } else {
        set_parameter(run.module, moved.name, values);
    }
    dp_tensor *output = forward_all(run, given.inputs)[0];
    return dot(values_of(output), values_of(given.output_gradients[0]));
}

static void check_variable(rig run, stimulus given, variable moved, floats gradient) {
    rng random = {1};
    ASSERT_EQUAL(gradient.count, moved.values.count);
    ASSERT(largest_magnitude(gradient) > 0);
    for (int probe = 0; probe < PROBES && probe < gradient.count; probe++) {
        int index =
            gradient.count <= PROBES ? probe : random_between(&random, 0, (int)gradient.count - 1);
        set_context("%s, element %d", moved.name, index);
        double rise = objective_at(run, given, moved, index, STEP) -
                      objective_at(run, given, moved, index, -STEP);
        ASSERT_WITHIN(part_of(gradient, index, 1), FLOATS(rise / (2 * STEP)),
                      TOLERANCE * largest_magnitude(gradient));
    }
    objective_at(run, given, moved, 0, 0);
}

TEST_EACH(gradients_match_finite_differences, catalogue_size) {
    set_context("%s", catalogue[iteration].name);
    rig run = start(catalogue_module(iteration, 1), 1);
    if (catalogue[iteration].stochastic) {
        ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL_WITH_GRADIENTS));
    }
    stimulus given = catalogue_stimulus(run.module, iteration, 1, ROWS);
    observation seen = observe(run, given);

    for (int32_t i = 0; i < dp_input_count(run.module); i++) {
        if (catalogue[iteration].inputs[i].indices == 0) {
            dp_tensor *input = given.inputs[i];
            variable moved = {input_info(run.module, i).name, input, values_of(input)};
            check_variable(run, given, moved, seen.input_gradients[i]);
        }
    }
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        if (info.kind == DP_PARAMETER_WEIGHT) {
            variable moved = {info.name, NULL, parameter_of(run.module, info.name)};
            check_variable(run, given, moved, seen.parameter_gradients[i]);
        }
    }
}
