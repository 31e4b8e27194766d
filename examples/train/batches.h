/* Walks through a data set in batches. The last one may be short. */
#ifndef EXAMPLES_TRAIN_BATCHES_H
#define EXAMPLES_TRAIN_BATCHES_H

#include "examples/train/dataset.h"

#include <dpar/dpar.h>

typedef struct batches {
    const dataset *data;
    int64_t *order;
    dataset staging;  /* room for one batch */
    int64_t position; /* rows handed out so far */

    /* The current batch, on the host. */
    dp_tensor *features;
    dp_tensor *labels;
} batches;

/* Starts with the rows in their order. Call batches_free also after a failure. */
bool batches_start(batches *walk, const dataset *data, int64_t batch_rows);
void batches_free(batches *walk);

/* The order depends on these two numbers alone. */
void batches_shuffle(batches *walk, uint64_t seed, int64_t epoch);

bool batches_remain(const batches *walk);
bool batches_advance(batches *walk);

#endif
