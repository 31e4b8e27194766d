/* The rows to train and test on, ready for the model. */
#ifndef EXAMPLES_TRAIN_PROBLEM_H
#define EXAMPLES_TRAIN_PROBLEM_H

#include "examples/train/columns/schema.h"
#include "examples/train/dataset.h"
#include "examples/train/options.h"

typedef struct problem {
    const char *origin; /* where the rows come from, in words */
    schema meaning;
    dataset train;
    dataset test;                  /* may have no rows */
    struct row_source *sources[2]; /* by data_part; open while features are read from them */

    /* Of the training rows, to tell whether a resumed run has the same. */
    uint32_t checksum;
} problem;

/* `task` starts as all zeros, but for the schema of a model to go on with. Features that would take
 * more than `memory` bytes stay in their files. Call problem_free also after a failure. */
bool load_problem_within(const train_options *options, int64_t memory, problem *task);

/* The same with all features in memory. */
bool load_problem(const train_options *options, problem *task);
void problem_free(problem *task);

/* $DPAR_FASHION_MNIST, or where Debian installs it. */
const char *fashion_mnist_folder(void);

#endif
