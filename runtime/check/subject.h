/* A module under a check, driven through the public API. The function that is differentiated is
 * the sum of its results, each element times a fixed random weight. */
#ifndef DP_CHECK_SUBJECT_H
#define DP_CHECK_SUBJECT_H

#include "runtime/base/error.h"

#include <dpar/check.h>

/* An input or a parameter. */
typedef struct dp_variable {
    const char *name;
    bool is_parameter;
    bool has_gradient;
    dp_tensor *values; /* a copy; a parameter's is also how the module gets its values back */
} dp_variable;

/* Each array of tensors has `variable_count` or `result_count` entries, of which some are NULL. */
typedef struct dp_subject {
    dp_module *module;
    dp_check_options options;
    dp_parallel *parallel;
    dp_optimizer *optimizer;
    dp_trainer *trainer;

    int32_t variable_count; /* the inputs, then the parameters */
    dp_variable *variables;
    dp_tensor **inputs;
    dp_tensor **gradients;
    double largest_gradient;

    int32_t result_count; /* the outputs, or the loss alone */
    dp_tensor **results;
    dp_tensor **earlier_results; /* of the evaluation before the last */
    dp_tensor **weights;
} dp_subject;

/* Reads the caller's options. What is left at zero becomes `devices` and `tolerance`. */
dp_status dp_read_check_options(const dp_check_options *given, const char *devices,
                                double tolerance, dp_check_options *options);

/* Starts a handle, and finds the results and the gradients. Close the subject also on failure. */
dp_status dp_subject_open(dp_subject *subject, dp_module *module, dp_tensor *const *inputs,
                          const dp_check_options *options);

/* Gives the module its parameters back. Returns `status` or, if that is DP_OK, its own. */
dp_status dp_subject_close(dp_subject *subject, dp_status status);

/* Stops the handle and gives the module its parameters back, but keeps what was found. */
dp_status dp_subject_stop(dp_subject *subject);

dp_status dp_subject_evaluate(dp_subject *subject);

/* Sets one element of a variable. */
dp_status dp_subject_move(dp_subject *subject, const dp_variable *variable, int64_t index,
                          float value);

static inline int64_t dp_element_count(const dp_tensor *tensor) {
    return dp_shape_elements(dp_tensor_shape(tensor));
}

static inline float *dp_floats_of(const dp_tensor *tensor) {
    return dp_tensor_data(tensor);
}

/* Among the finite elements. */
double dp_largest_magnitude(const dp_tensor *tensor);

/* What errors in a variable's gradient are relative to. A gradient that cancels to nothing keeps
 * the rounding of its terms, so a few roundings of the largest gradient of all are always
 * tolerated. */
double dp_gradient_scale(const dp_subject *subject, int32_t variable);

#endif
