/* Gradients against central differences. */
#include "runtime/backend/kernels/random.h"
#include "runtime/check/subject.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct estimate {
    double slope;
    double noise;  /* what the results' rounding may have added */
    double hidden; /* what it may have hidden in the results that did not move */
} estimate;

/* Elements are subtracted before they are summed, so those that did not move add no noise. */
static estimate rise_of(const dp_subject *subject) {
    const double roundings = 4;
    double rise = 0;
    double squares = 0;
    double still_squares = 0;
    for (int32_t result = 0; result < subject->result_count; result++) {
        const float *weights = dp_floats_of(subject->weights[result]);
        const float *above = dp_floats_of(subject->results[result]);
        const float *below = dp_floats_of(subject->earlier_results[result]);
        int64_t count = weights != NULL ? dp_element_count(subject->weights[result]) : 0;
        for (int64_t i = 0; i < count; i++) {
            if (above[i] != below[i] || count == 1) {
                rise += weights[i] * ((double)above[i] - below[i]);
                squares += pow(weights[i] * (double)above[i], 2);
            } else if (isfinite(above[i])) {
                still_squares += pow(weights[i] * (double)above[i], 2);
            }
        }
    }
    return (estimate){rise, roundings * FLT_EPSILON * sqrt(squares),
                      FLT_EPSILON * sqrt(still_squares)};
}

static dp_status evaluate_at(dp_subject *subject, const dp_variable *variable, int64_t index,
                             float value) {
    DP_TRY(dp_subject_move(subject, variable, index, value));
    return dp_subject_evaluate(subject);
}

static dp_status estimate_slope(dp_subject *subject, const dp_variable *variable, int64_t index,
                                double step, estimate *found) {
    float value = dp_floats_of(variable->values)[index];
    float below = (float)(value - step * fmaxf(1, fabsf(value)));
    float above = (float)(value + step * fmaxf(1, fabsf(value)));
    DP_REQUIRE(above > below, "a step of %g cannot move the value %g in \"%s\"", step, value,
               variable->name);
    dp_status status = evaluate_at(subject, variable, index, below);
    if (status == DP_OK) {
        status = evaluate_at(subject, variable, index, above);
    }
    if (status != DP_OK) {
        dp_floats_of(variable->values)[index] = value;
        return status;
    }
    estimate rise = rise_of(subject);
    *found = (estimate){rise.slope / (above - below), rise.noise / (above - below),
                        rise.hidden / (above - below)};
    return dp_subject_move(subject, variable, index, value);
}

static double error_of(double gradient, estimate found, double scale) {
    double excess = fabs(gradient - found.slope) - found.noise;
    if (!isfinite(excess)) {
        return INFINITY;
    }
    return excess > 0 ? excess / fmax(scale, fabs(found.slope)) : 0;
}

/* A small gradient can drown in the rounding of values inside the module, or move no result at all.
 * Longer steps rise above that rounding. They also tell results that depend weakly on the element
 * from unrelated ones, whose rounding must not excuse an error. */
static dp_status try_longer_steps(dp_subject *subject, const dp_variable *variable, int64_t index,
                                  double gradient, estimate found, double scale, double *error) {
    enum { LONGEST_STRETCH = 64 };
    const dp_check_options *options = &subject->options;
    for (int stretch = 4; stretch <= LONGEST_STRETCH && *error > options->tolerance; stretch *= 4) {
        estimate wider;
        dp_status status =
            estimate_slope(subject, variable, index, options->step * stretch, &wider);
        /* An operation may refuse a value so far away, and the difference then stands. */
        if (status == DP_ERROR_CALLBACK) {
            return DP_OK;
        }
        DP_TRY(status);
        estimate allowed = found;
        if (isfinite(wider.noise)) {
            allowed.noise += fmin(found.hidden, wider.noise * stretch);
        }
        /* If even this step moves nothing, any result may be hiding the gradient. */
        wider.noise += wider.noise == 0 && stretch == LONGEST_STRETCH ? wider.hidden : 0;
        double least = fmin(error_of(gradient, wider, scale), error_of(gradient, allowed, scale));
        *error = least <= options->tolerance ? least : *error;
    }
    return DP_OK;
}

/* A step may cross a kink, so an element gets a second try with a shorter one. */
static dp_status check_element(dp_subject *subject, int32_t which, int64_t index, double scale,
                               double *largest_error) {
    const dp_check_options *options = &subject->options;
    const dp_variable *variable = &subject->variables[which];
    double gradient = dp_floats_of(subject->gradients[which])[index];
    estimate found;
    DP_TRY(estimate_slope(subject, variable, index, options->step, &found));
    double error = error_of(gradient, found, scale);
    if (error > options->tolerance) {
        estimate closer;
        DP_TRY(estimate_slope(subject, variable, index, options->step / 16, &closer));
        /* Its greater noise is no excuse. */
        closer.noise = found.noise;
        error = fmin(error, error_of(gradient, closer, scale));
    }
    DP_TRY(try_longer_steps(subject, variable, index, gradient, found, scale, &error));
    *largest_error = fmax(*largest_error, error);
    if (error > options->tolerance) {
        return DP_FAIL(DP_ERROR_MISMATCH,
                       "the gradient of %s \"%s\" is %g at element %" PRId64
                       ", but finite differences give %g: an error of %.2g, above %g",
                       variable->is_parameter ? "parameter" : "input", variable->name, gradient,
                       index, found.slope, error, options->tolerance);
    }
    return DP_OK;
}

/* One probe in each of equal stretches. The last element, where a loop's tail lies, is always one.
 */
static int64_t probe_place(int64_t count, int64_t probes, int64_t probe) {
    int64_t begin = (int64_t)((double)count * (double)probe / (double)probes);
    int64_t end = (int64_t)((double)count * (double)(probe + 1) / (double)probes);
    return probe + 1 == probes ? count - 1
                               : begin + dp_philox(1, 0, (uint64_t)probe).word[0] % (end - begin);
}

static dp_status check_variables(dp_subject *subject, double *largest_error) {
    bool any = false;
    for (int32_t i = 0; i < subject->variable_count; i++) {
        if (!subject->variables[i].has_gradient) {
            continue;
        }
        int64_t count = dp_element_count(subject->gradients[i]);
        int64_t probes = count < subject->options.probes ? count : subject->options.probes;
        double scale = dp_gradient_scale(subject, i);
        for (int64_t probe = 0; probe < probes; probe++) {
            DP_TRY(
                check_element(subject, i, probe_place(count, probes, probe), scale, largest_error));
        }
        any = true;
    }
    DP_REQUIRE(any, "there is no gradient to check: no parameter trains, and %s",
               subject->trainer != NULL ? "a loss is checked through the parameters"
                                        : "no input was declared with `.gradient`");
    return DP_OK;
}

static dp_status check_gradients(dp_module *module, dp_tensor *const *inputs,
                                 const dp_check_options *given, double *largest_error) {
    dp_check_options options;
    dp_subject subject;
    *largest_error = 0;
    DP_TRY(dp_read_check_options(given, "cpu", 1e-2, &options));
    dp_status status = dp_subject_open(&subject, module, inputs, &options);
    return dp_subject_close(&subject,
                            status == DP_OK ? check_variables(&subject, largest_error) : status);
}

dp_status dp_check_gradients(dp_module *module, dp_tensor *const *inputs,
                             const dp_check_options *options, double *largest_error) {
    double unread = 0;
    return DP_PUBLIC(
        check_gradients(module, inputs, options, largest_error != NULL ? largest_error : &unread));
}
