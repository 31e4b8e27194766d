/* All that one forward and backward of any module yields, for comparing two ways to run it. */
#ifndef DPAR_TESTS_OBSERVATION_H
#define DPAR_TESTS_OBSERVATION_H

#include "tests/support/rig.h"

/* Host tensors: one for each of a module's inputs, and a gradient for each of its outputs. */
typedef struct stimulus {
    dp_tensor **inputs;
    dp_tensor **output_gradients;
} stimulus;

/* Floating-point values are uniform in (-1, 1); integer inputs are zeros, for the caller to set. */
stimulus random_stimulus(dp_module *module, uint64_t seed, int64_t rows);

/* The outputs, then the inputs' gradients, then the parameters'. An array is empty where an input
 * has no gradient; for a buffer it holds the buffer's values. */
typedef struct observation {
    dp_module *module;
    int32_t count;
    floats *arrays;
    floats *outputs; /* these three point into `arrays` */
    floats *input_gradients;
    floats *parameter_gradients;
} observation;

/* Drops earlier gradients, and runs forward and backward. */
observation observe(rig run, stimulus given);

/* How far an element of one array may be from the expected. The tolerance is relative to the
 * array's largest element. A sum that cancels keeps the rounding of its terms, so no array counts
 * as smaller than a twentieth of the largest. Yet none may be off by more than a quarter of its own
 * size, or zeros would pass, unless `expected` holds nothing there but fp32's rounding. */
double allowed_distance(observation expected, int32_t index, double tolerance);

/* Each element is within that distance. At a tolerance of 0 the bits must be the same. */
#define ASSERT_OBSERVED(actual, expected, tolerance)                                               \
    assert_observed(SITE(#actual), actual, expected, tolerance)
void assert_observed(site where, observation actual, observation expected, double tolerance);

#endif
