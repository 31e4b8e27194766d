#include "examples/train/files/dataset.h"

#include "examples/common/program.h"

#include <stdlib.h>
#include <string.h>

static bool resize_floats(float **array, int64_t count) {
    float *resized = reallocate(*array, count, sizeof(float));
    *array = resized ? resized : *array;
    return resized != NULL;
}

bool dataset_reserve(dataset *data, int64_t rows) {
    if (!resize_floats(&data->features, rows * data->columns) ||
        (data->remainders && !resize_floats(&data->remainders, rows * (data->columns + 1)))) {
        return false;
    }
    target *targets = reallocate(data->targets, rows, sizeof(target));
    if (!targets) {
        return false;
    }
    data->targets = targets;
    data->capacity = rows;
    return true;
}

void dataset_free(dataset *data) {
    free(data->features);
    free(data->targets);
    free(data->remainders);
    *data = (dataset){0};
}

static bool keep_remainders(dataset *data) {
    if (!data->remainders) {
        data->remainders = allocate(data->capacity * (data->columns + 1), sizeof(float));
    }
    return data->remainders != NULL;
}

bool dataset_store(dataset *data, int64_t row, int64_t column, double value) {
    float rounded = (float)value;
    *dataset_cell(data, row, column) = rounded;
    if (rounded == value && !data->remainders) {
        return true;
    }
    if (!keep_remainders(data)) {
        return false;
    }
    data->remainders[row * (data->columns + 1) + column] = (float)(value - rounded);
    return true;
}

static void copy_floats(float *to, int64_t place, const float *from, int64_t row, int64_t width) {
    memmove(&to[place * width], &from[row * width], (size_t)width * sizeof(float));
}

bool dataset_copy_row(dataset *to, int64_t place, const dataset *from, int64_t row) {
    copy_floats(to->features, place, from->features, row, from->columns);
    to->targets[place] = from->targets[row];
    if (!from->remainders) {
        return true;
    }
    if (!keep_remainders(to)) {
        return false;
    }
    copy_floats(to->remainders, place, from->remainders, row, from->columns + 1);
    return true;
}

void dataset_drop_remainders(dataset *data) {
    free(data->remainders);
    data->remainders = NULL;
}
