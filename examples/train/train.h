/* Trains epoch after epoch, and keeps the run's files up to date. */
#ifndef EXAMPLES_TRAIN_TRAIN_H
#define EXAMPLES_TRAIN_TRAIN_H

#include "examples/train/saved_model.h"

/* `start` is the file of --init or --resume, if the options have one. */
bool train(const train_options *options, const saved_model *start);

#endif
