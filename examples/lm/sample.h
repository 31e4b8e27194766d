/* Text drawn from a model of bytes. */
#ifndef EXAMPLES_LM_SAMPLE_H
#define EXAMPLES_LM_SAMPLE_H

#include "examples/lm/run.h"

/* Prints what follows a new line. It leaves the handle in eval mode. */
bool print_sample(lm_run *run);

#endif
