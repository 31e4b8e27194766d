#include "examples/common/scores.h"

int64_t best_column(const dp_tensor *scores, int64_t row) {
    int64_t columns = dp_tensor_shape(scores).dims[1];
    const float *values = (const float *)dp_tensor_data(scores) + row * columns;
    int64_t best = 0;
    for (int64_t column = 1; column < columns; column++) {
        best = values[column] > values[best] ? column : best;
    }
    return best;
}

int64_t count_correct(const dp_tensor *scores, const dp_tensor *labels) {
    const int32_t *expected = dp_tensor_data(labels);
    int64_t correct = 0;
    for (int64_t row = 0; row < dp_tensor_shape(scores).dims[0]; row++) {
        correct += best_column(scores, row) == expected[row];
    }
    return correct;
}
