/* Ten classes that no linear model can tell apart; the same on every run. */
#ifndef EXAMPLES_TRAIN_GENERATED_H
#define EXAMPLES_TRAIN_GENERATED_H

#include "examples/train/files/array.h"

/* Makes the features and the labels, whose elements the two files own. */
bool generate_rows(bool for_test, file_bytes files[2], array arrays[2]);

#endif
