/* Rows as the model takes them: scaled inputs, each with a class or a number to fit. */
#ifndef EXAMPLES_TRAIN_DATASET_H
#define EXAMPLES_TRAIN_DATASET_H

#include "examples/train/columns/selection.h"

#include <dpar/dpar.h>

#include <stdbool.h>

typedef union target {
    int32_t label;
    float value; /* in a regression */
} target;

typedef struct dataset {
    int64_t rows;
    int64_t columns;
    float *features; /* [rows, columns]; NULL if each row is read from the source when needed */
    target *targets; /* [rows] */

    struct row_source *source; /* not its own */
    int64_t *chosen;           /* its rows in the source; NULL for all */
} dataset;

row_selection rows_in_source(const dataset *data);

/* Reads every row once, and sets the targets and, if it `keeps` them, the features. `classes` has
 * one for each row of the source, unless it is a regression. The checksum is of all that the model
 * gets.
 */
bool dataset_load(dataset *data, const int32_t *classes, bool keeps, uint32_t *checksum);
void dataset_free(dataset *data);

/* Copies one row's features. */
bool dataset_read(const dataset *data, int64_t row, float *features);

/* The same for a batch, whose rows may lie anywhere in a file. */
bool dataset_gather(const dataset *data, const int64_t *rows, int64_t count, float *features);

/* Its batches have the features, if those are in memory, and then the targets. */
bool create_loader(dp_parallel *parallel, const dataset *data, dp_dtype target_type,
                   const dp_loader_options *options, dp_loader **loader);

#endif
