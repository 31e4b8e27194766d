#include "tests/support/observation.h"

#include "tests/support/owned.h"

#include <math.h>

static dp_tensor **tensor_array(int32_t count) {
    return allocate((size_t)count * sizeof(dp_tensor *));
}

static dp_tensor *random_entry(rng *random, dp_entry_info info, int64_t rows) {
    dp_shape shape = with_rows(info.shape, rows);
    if (info.dtype == DP_I32 || info.dtype == DP_I64) {
        return zeros_on(dp_cpu(), (dp_dtype)info.dtype, shape);
    }
    return random_tensor(random, shape);
}

stimulus random_stimulus(dp_module *module, uint64_t seed, int64_t rows) {
    ASSERT_OK(dp_module_status(module));
    rng random = {seed};
    stimulus made = {tensor_array(dp_input_count(module)), tensor_array(dp_output_count(module))};
    for (int32_t i = 0; i < dp_input_count(module); i++) {
        made.inputs[i] = random_entry(&random, input_info(module, i), rows);
    }
    for (int32_t i = 0; i < dp_output_count(module); i++) {
        made.output_gradients[i] = random_entry(&random, output_info(module, i), rows);
    }
    return made;
}

static observation empty_observation(dp_module *module) {
    observation seen = {.module = module};
    seen.count = dp_output_count(module) + dp_input_count(module) + dp_parameter_count(module);
    seen.arrays = allocate((size_t)seen.count * sizeof(floats));
    seen.outputs = seen.arrays;
    seen.input_gradients = seen.outputs + dp_output_count(module);
    seen.parameter_gradients = seen.input_gradients + dp_input_count(module);
    return seen;
}

observation observe(rig run, stimulus given) {
    observation seen = empty_observation(run.module);
    ASSERT_OK(dp_zero_gradients(run.parallel));
    dp_tensor **outputs = forward_all(run, given.inputs);
    for (int32_t i = 0; i < dp_output_count(run.module); i++) {
        seen.outputs[i] = values_of(outputs[i]);
    }

    dp_tensor **gradients = tensor_array(dp_input_count(run.module));
    ASSERT_OK(dp_backward(run.parallel, given.output_gradients, gradients));
    for (int32_t i = 0; i < dp_input_count(run.module); i++) {
        if (gradients[i] != NULL) {
            seen.input_gradients[i] = values_of(OWN(gradients[i]));
        }
    }
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        seen.parameter_gradients[i] = info.kind == DP_PARAMETER_WEIGHT
                                          ? gradient_of(run, info.name)
                                          : parameter_of(run.module, info.name);
    }
    return seen;
}

static const char *array_name(observation seen, int32_t index) {
    int32_t input = index - dp_output_count(seen.module);
    int32_t parameter = input - dp_input_count(seen.module);
    if (input < 0) {
        return text("output %s", output_info(seen.module, index).name);
    }
    if (parameter < 0) {
        return text("the gradient of input %s", input_info(seen.module, input).name);
    }
    return text("the gradient of %s", parameter_info(seen.module, parameter).name);
}

double allowed_distance(observation expected, int32_t index, double tolerance) {
    double least_scale = 0;
    for (int32_t i = 0; i < expected.count; i++) {
        least_scale = fmax(least_scale, largest_magnitude(expected.arrays[i]) / 20);
    }
    const double scale = largest_magnitude(expected.arrays[index]);
    const double distance = tolerance * fmax(least_scale, scale);
    const bool only_rounding = scale / 4 <= ROUNDING * least_scale;
    return only_rounding ? distance : fmin(distance, scale / 4);
}

void assert_observed(site where, observation actual, observation expected, double tolerance) {
    assert_equal(where, actual.count, expected.count);
    for (int32_t i = 0; i < expected.count; i++) {
        where.code = array_name(expected, i);
        if (expected.arrays[i].count == 0) {
            assert_equal(where, actual.arrays[i].count, 0);
        } else if (tolerance == 0) {
            assert_same_bits(where, actual.arrays[i], expected.arrays[i]);
        } else {
            assert_within(where, actual.arrays[i], expected.arrays[i],
                          allowed_distance(expected, i, tolerance));
        }
    }
}
