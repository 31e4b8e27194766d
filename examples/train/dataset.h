/* Labelled rows in memory, whatever they were read from. */
#ifndef EXAMPLES_TRAIN_DATASET_H
#define EXAMPLES_TRAIN_DATASET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dataset {
    int64_t rows;
    int64_t columns;
    float *features; /* [rows, columns] */
    int32_t *labels; /* [rows] */
} dataset;

typedef struct problem {
    const char *origin; /* where the rows come from, in words */
    int64_t classes;
    dataset train;
    dataset test;
} problem;

bool dataset_allocate(dataset *data, int64_t rows, int64_t columns);
void dataset_free(dataset *data);

/* Also for a problem that is all zeros or partly loaded. */
void problem_free(problem *task);

#endif
