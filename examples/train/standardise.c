#include "examples/train/standardise.h"

#include "examples/common/program.h"

#include <float.h>
#include <inttypes.h>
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

/* False, with the value left as it was, if the result does not fit. */
static bool apply(scaling scale, float *value) {
    double standard = (*value - scale.mean) / scale.deviation;
    if (fabs(standard) > FLT_MAX) {
        return false;
    }
    *value = (float)standard;
    return true;
}

#define TOO_FAR "is so far from the training rows' values that it overflows fp32 when standardised"

bool scale_features(const schema *meaning, const char *origin, dataset *data) {
    for (int64_t row = 0; meaning->features && row < data->rows; row++) {
        float *values = &data->features[row * data->columns];
        for (int64_t column = 0; column < data->columns; column++) {
            if (!apply(meaning->features[column], &values[column])) {
                return FAIL("%s: row %" PRId64 ", feature %" PRId64 ": %g " TOO_FAR, origin,
                            row + 1, column + 1, values[column]);
            }
        }
    }
    return true;
}

bool scale_targets(const schema *meaning, const char *origin, dataset *data) {
    for (int64_t row = 0; meaning->regression && row < data->rows; row++) {
        float *value = &data->targets[row].value;
        if (!apply(meaning->target, value)) {
            return FAIL("%s: row %" PRId64 ": the target %g " TOO_FAR, origin, row + 1, *value);
        }
    }
    return true;
}
