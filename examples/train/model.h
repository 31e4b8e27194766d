/* Turns the options into a model on its devices. */
#ifndef EXAMPLES_TRAIN_MODEL_H
#define EXAMPLES_TRAIN_MODEL_H

#include "examples/common/training.h"
#include "examples/train/dataset.h"
#include "examples/train/options.h"

/* Call training_destroy also after a failure. */
bool model_create(const train_options *options, const problem *task, training *model);

#endif
