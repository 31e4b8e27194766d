/* Results on a list of devices against those on one CPU replica. */
#include "runtime/check/subject.h"

#include <inttypes.h>
#include <math.h>

typedef struct comparison {
    const dp_check_options *options;
    double largest_error;
} comparison;

static double element_of(const dp_tensor *tensor, int64_t index) {
    return dp_tensor_dtype(tensor) == DP_F32
               ? dp_floats_of(tensor)[index]
               : (double)((const int64_t *)dp_tensor_data(tensor))[index];
}

/* With a scale of zero any difference is too large. So is a NaN on either side. */
static dp_status compare(comparison *state, const char *kind, const char *name,
                         const dp_tensor *actual, const dp_tensor *expected, double scale) {
    int64_t count = dp_element_count(expected);
    for (int64_t i = 0; i < count; i++) {
        double theirs = element_of(actual, i);
        double ours = element_of(expected, i);
        double error = theirs == ours ? 0 : fabs(theirs - ours) / scale;
        state->largest_error = fmax(state->largest_error, isnan(error) ? INFINITY : error);
        if (state->largest_error > state->options->tolerance) {
            return DP_FAIL(DP_ERROR_MISMATCH,
                           "%s \"%s\" is %g at element %" PRId64 " on %.200s, but %g on one CPU "
                           "replica: an error of %.2g, above %g",
                           kind, name, theirs, i, state->options->devices, ours,
                           state->largest_error, state->options->tolerance);
        }
    }
    return DP_OK;
}

static dp_status compare_subjects(comparison *state, const dp_subject *actual,
                                  const dp_subject *expected) {
    for (int32_t i = 0; i < expected->result_count; i++) {
        dp_entry_info info = {.size = sizeof info, .name = "loss"};
        if (state->options->loss == NULL) {
            DP_TRY(dp_get_output_info(expected->module, i, &info));
        }
        const dp_tensor *result = expected->results[i];
        double scale = dp_tensor_dtype(result) == DP_F32 ? dp_largest_magnitude(result) : 0;
        DP_TRY(compare(state, "output", info.name, actual->results[i], result, scale));
    }
    for (int32_t i = 0; i < expected->variable_count; i++) {
        if (expected->variables[i].has_gradient) {
            DP_TRY(compare(state, "the gradient of", expected->variables[i].name,
                           actual->gradients[i], expected->gradients[i],
                           dp_gradient_scale(expected, i)));
        }
    }
    return DP_OK;
}

static dp_status compare_with(comparison *state, dp_subject *expected, dp_tensor *const *inputs) {
    dp_subject actual;
    DP_TRY(dp_subject_stop(expected));
    dp_status status = dp_subject_open(&actual, expected->module, inputs, state->options);
    return dp_subject_close(&actual,
                            status == DP_OK ? compare_subjects(state, &actual, expected) : status);
}

static dp_status check_devices(comparison *state, dp_module *module, dp_tensor *const *inputs) {
    dp_check_options on_cpu = *state->options;
    dp_subject expected;
    on_cpu.devices = "cpu";
    dp_status status = dp_subject_open(&expected, module, inputs, &on_cpu);
    return dp_subject_close(&expected,
                            status == DP_OK ? compare_with(state, &expected, inputs) : status);
}

dp_status dp_check_devices(dp_module *module, dp_tensor *const *inputs,
                           const dp_check_options *options, double *largest_error) {
    dp_check_options settings;
    comparison state = {.options = &settings};
    dp_status status = dp_read_check_options(options, "cuda:0", 1e-4, &settings);
    if (status == DP_OK) {
        status = check_devices(&state, module, inputs);
    }
    if (largest_error != NULL) {
        *largest_error = state.largest_error;
    }
    return DP_PUBLIC(status);
}
