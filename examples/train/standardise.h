/* Brings values to mean 0 and deviation 1. */
#ifndef EXAMPLES_TRAIN_STANDARDISE_H
#define EXAMPLES_TRAIN_STANDARDISE_H

#include "examples/train/schema.h"

/* Sets the schema's scalings from these rows. A constant column is only shifted. */
bool measure_scalings(const dataset *data, schema *meaning);

/* Both refuse a value that would overflow. `origin` names the rows in the message. */
bool scale_features(const schema *meaning, const char *origin, dataset *data);
bool scale_targets(const schema *meaning, const char *origin, dataset *data);

#endif
