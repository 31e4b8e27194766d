/* Seeded random modules: residuals, tied weights, repeated addends, dropout, unused branches. */
#ifndef DPAR_TESTS_RANDOM_GRAPH_H
#define DPAR_TESTS_RANDOM_GRAPH_H

#include "tests/support/models.h"

enum { RANDOM_GRAPH_CLASSES = 5 };

/* The same seed gives the same graph and weights. The first output is "logits", whose last
 * dimension is RANDOM_GRAPH_CLASSES. */
dp_module *random_graph(uint64_t seed);

/* One with no ReLU, at whose kink a value that is rounded otherwise changes the whole gradient. */
dp_module *smooth_random_graph(uint64_t seed);

/* Labels for "logits", a few of them -100. */
dp_tensor *random_graph_labels(dp_module *module, rng *random, int64_t rows);

#endif
