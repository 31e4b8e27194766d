/* A model in three parts that can be placed in any stages. Values skip from part to part, an input
 * goes to two of them, and each end has an embedding, a BatchNorm and dropout. */
#ifndef DPAR_TESTS_STAGED_MODEL_H
#define DPAR_TESTS_STAGED_MODEL_H

#include "tests/support/observation.h"

enum { FEATURES_INPUT, FIRST_TOKENS, LAST_TOKENS };
enum { VOCABULARY = 11, CLASSES = 5 };

typedef struct layout {
    int stages;
    int stage_of_part[3];
} layout;

/* The outputs are "logits" and "code". Every layout starts with the same weights. */
dp_module *staged_model(layout chosen);
stimulus staged_stimulus(dp_module *module, uint64_t seed, int64_t rows);

#endif
