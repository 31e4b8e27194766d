/* The training loop, with its validations, reports and saves. */
#ifndef EXAMPLES_LM_STEPS_H
#define EXAMPLES_LM_STEPS_H

#include "examples/lm/run.h"

/* It stops early, and still succeeds, after an interrupt. */
bool take_lm_steps(lm_run *run);

#endif
