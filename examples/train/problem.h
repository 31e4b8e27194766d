/* The rows to train and test on, ready for the model. */
#ifndef EXAMPLES_TRAIN_PROBLEM_H
#define EXAMPLES_TRAIN_PROBLEM_H

#include "examples/train/options.h"
#include "examples/train/schema.h"

#include <dpar/dpar.h>

typedef struct problem {
    const char *origin; /* where the rows come from, in words */
    schema meaning;
    dataset train;
    dataset test; /* may have no rows */

    /* Of the training rows, to tell whether a resumed run has the same. */
    uint32_t checksum;
} problem;

/* `task` starts as all zeros. Call problem_free also after a failure. */
bool load_problem(const train_options *options, problem *task);
void problem_free(problem *task);

/* $DPAR_FASHION_MNIST, or where Debian installs it. */
const char *fashion_mnist_folder(void);

/* Its batches have the features and then the targets. */
bool create_loader(dp_parallel *parallel, const dataset *data, dp_dtype target_type,
                   const dp_loader_options *options, dp_loader **loader);

#endif
