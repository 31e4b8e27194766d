/* Prints a saved model's predictions as CSV, a line for each row of --data. */
#ifndef EXAMPLES_TRAIN_PREDICT_H
#define EXAMPLES_TRAIN_PREDICT_H

#include "examples/train/saved_model.h"

bool predict(const train_options *options, const saved_model *saved);

#endif
