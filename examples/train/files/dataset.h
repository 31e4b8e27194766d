/* Rows of features, each with a label or a number to fit. */
#ifndef EXAMPLES_TRAIN_FILES_DATASET_H
#define EXAMPLES_TRAIN_FILES_DATASET_H

#include <stdbool.h>
#include <stdint.h>

typedef union target {
    int32_t label;
    float value; /* in a regression */
} target;

typedef struct dataset {
    int64_t rows;
    int64_t columns;
    float *features; /* [rows, columns] */
    target *targets; /* [rows] */

    /* [rows, columns + 1], with a regression's target last: what fp32 dropped from each number,
     * kept until it is standardised. For a timestamp that is all that varies. NULL if nothing was.
     */
    float *remainders;
    int64_t capacity; /* in rows */
} dataset;

/* Makes room for `rows` rows, keeping those that are there. */
bool dataset_reserve(dataset *data, int64_t rows);
void dataset_free(dataset *data);

/* The column after the last feature is a regression's target. `value` must be in fp32's range. */
bool dataset_store(dataset *data, int64_t row, int64_t column, double value);
bool dataset_copy_row(dataset *to, int64_t place, const dataset *from, int64_t row);
void dataset_drop_remainders(dataset *data);

static inline float *dataset_cell(const dataset *data, int64_t row, int64_t column) {
    return column < data->columns ? &data->features[row * data->columns + column]
                                  : &data->targets[row].value;
}

static inline double dataset_value(const dataset *data, int64_t row, int64_t column) {
    double rounded = *dataset_cell(data, row, column);
    return data->remainders ? rounded + data->remainders[row * (data->columns + 1) + column]
                            : rounded;
}

#endif
