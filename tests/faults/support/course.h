/* A fixed course of training for mlp(), so that a test can tell which steps were applied. */
#ifndef DPAR_TESTS_FAULTS_COURSE_H
#define DPAR_TESTS_FAULTS_COURSE_H

#include "tests/support/support.h"

enum { COURSE_ROWS = 13 };

/* SGD with no momentum, so that a new handle can carry on where a failed one stopped. */
#define COURSE_OPTIMIZER DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1)

rig start_course(dp_module *module, const dp_parallel_options *options);

/* Queues one step and waits for it. Returns the first failure. */
dp_status try_batch(rig run, batch data);
dp_status try_step(rig run, int step);

/* Queues the steps from `first` up to `end`. */
void take_steps(rig run, int first, int end);

/* What one CPU replica holds after that many steps, with no fault. */
floats weights_after(int steps);

/* After a failure that ends a handle: it refuses work, and the module has the last good weights,
 * before and after the handle is destroyed. */
void assert_ended_after(rig *run, dp_status failure, int good_steps);

double seconds_now(void);

#endif
