#include "examples/common/scores.h"

#include <math.h>

bool all_finite(const float *outputs, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(outputs[i])) {
            return false;
        }
    }
    return true;
}

int64_t largest_output(const float *outputs, int64_t count) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++) {
        best = outputs[i] > outputs[best] ? i : best;
    }
    return best;
}

double probability_of_largest(const float *outputs, int64_t count, int64_t best) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += exp((double)outputs[i] - outputs[best]);
    }
    return 1 / sum;
}

int64_t best_column(const dp_tensor *scores, int64_t row) {
    int64_t columns = dp_tensor_shape(scores).dims[1];
    return largest_output((const float *)dp_tensor_data(scores) + row * columns, columns);
}

int64_t count_correct(const dp_tensor *scores, const dp_tensor *labels) {
    const int32_t *expected = dp_tensor_data(labels);
    int64_t correct = 0;
    for (int64_t row = 0; row < dp_tensor_shape(scores).dims[0]; row++) {
        correct += best_column(scores, row) == expected[row];
    }
    return correct;
}
