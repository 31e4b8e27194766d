/* Seeded random convolutional modules: residual blocks, shortcuts, pooling, shared values. */
#ifndef DPAR_TESTS_RANDOM_IMAGES_H
#define DPAR_TESTS_RANDOM_IMAGES_H

#include "tests/support/random_graph.h"

/* As random_graph, and random_graph_labels suits it too. */
dp_module *random_image_graph(uint64_t seed);

#endif
