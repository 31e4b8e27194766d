/* A problem that any process can draw rows from: each class is a noisy copy of a fixed pattern. */
#ifndef EXAMPLES_SERVE_PROBLEM_H
#define EXAMPLES_SERVE_PROBLEM_H

#include "examples/common/random.h"

enum { FEATURES = 784, CLASSES = 10 };

/* Fills a row of FEATURES, and returns its class. */
int64_t draw_row(random_stream *stream, float *row);

#endif
