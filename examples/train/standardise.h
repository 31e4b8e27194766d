/* Brings values to mean 0 and deviation 1. */
#ifndef EXAMPLES_TRAIN_STANDARDISE_H
#define EXAMPLES_TRAIN_STANDARDISE_H

#include "examples/train/schema.h"

/* Sets the schema's scalings from these rows. A constant column is only shifted. */
bool measure_scalings(const dataset *data, schema *meaning);

void scale_features(const schema *meaning, dataset *data);
void scale_targets(const schema *meaning, dataset *data);

#endif
