#include "examples/train/dataset.h"

#include "examples/common/program.h"

#include <stdlib.h>

bool dataset_allocate(dataset *data, int64_t rows, int64_t columns) {
    data->rows = rows;
    data->columns = columns;
    data->features = allocate(rows * columns, sizeof(float));
    data->labels = allocate(rows, sizeof(int32_t));
    return data->features && data->labels;
}

void dataset_free(dataset *data) {
    free(data->features);
    free(data->labels);
}

void problem_free(problem *task) {
    dataset_free(&task->train);
    dataset_free(&task->test);
}
