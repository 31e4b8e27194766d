/* Checks, before a long run, that its files can be written and would replace none of its data. */
#ifndef EXAMPLES_TRAIN_OUTPUTS_H
#define EXAMPLES_TRAIN_OUTPUTS_H

#include "examples/train/options.h"

bool outputs_are_safe(const train_options *options);

#endif
