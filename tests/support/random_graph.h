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

enum { RANDOM_GRAPH_VARYING = -1, RANDOM_GRAPH_SHORTEST = 2, RANDOM_GRAPH_LONGEST = 5 };

typedef struct random_recipe {
    uint64_t seed;
    bool smooth;
    bool has_everything; /* each operation that the others draw on, at least once */
    bool has_metric;     /* "total", which takes the labels as its target and may gather rows */
    /* Of each row: SHORTEST to LONGEST, or VARYING, which all give the same graph; or 0 for a draw.
     */
    int64_t positions;
} random_recipe;

dp_module *random_graph_of(random_recipe recipe);

/* Labels for "logits", a few of them -100. */
dp_tensor *random_graph_labels(dp_module *module, rng *random, int64_t rows);

#endif
