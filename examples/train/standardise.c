#include "examples/train/standardise.h"

#include "examples/common/program.h"

#include <math.h>

/* In two passes, so that a large mean does not swallow a small deviation. */
static void measure(const float *values, int64_t rows, int64_t columns, scaling *scales) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            scales[column].mean += values[row * columns + column];
        }
    }
    for (int64_t column = 0; column < columns; column++) {
        scales[column].mean /= (double)rows;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            double distance = values[row * columns + column] - scales[column].mean;
            scales[column].deviation += distance * distance;
        }
    }
    for (int64_t column = 0; column < columns; column++) {
        double deviation = sqrt(scales[column].deviation / (double)rows);
        scales[column].deviation = deviation > 0 ? deviation : 1;
    }
}

static void apply(const scaling *scales, int64_t rows, int64_t columns, float *values) {
    for (int64_t row = 0; row < rows; row++, values += columns) {
        for (int64_t column = 0; column < columns; column++) {
            values[column] =
                (float)((values[column] - scales[column].mean) / scales[column].deviation);
        }
    }
}

bool measure_scalings(const dataset *data, schema *meaning) {
    meaning->features = allocate(data->columns, sizeof(scaling));
    if (!meaning->features) {
        return false;
    }
    measure(data->features, data->rows, data->columns, meaning->features);
    if (meaning->regression) {
        meaning->target = (scaling){0};
        measure(&data->targets->value, data->rows, 1, &meaning->target);
    }
    return true;
}

void scale_features(const schema *meaning, dataset *data) {
    if (meaning->features) {
        apply(meaning->features, data->rows, data->columns, data->features);
    }
}

void scale_targets(const schema *meaning, dataset *data) {
    if (meaning->regression && data->rows > 0) {
        apply(&meaning->target, data->rows, 1, &data->targets->value);
    }
}
