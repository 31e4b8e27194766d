#include "examples/train/standardise.h"

#include "examples/common/program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* A column that varies by less than this part of its mean holds only the rounding of doubles. */
#define NOISE 0x1p-44

/* Of `count` columns from `first` on. It sums distances, from the first row and then from the mean,
 * so that a large mean does not swallow a small deviation. */
static void measure(const dataset *data, int64_t first, int64_t count, scaling *scales) {
    for (int64_t row = 0; row < data->rows; row++) {
        for (int64_t i = 0; i < count; i++) {
            scales[i].mean +=
                dataset_value(data, row, first + i) - dataset_value(data, 0, first + i);
        }
    }
    for (int64_t i = 0; i < count; i++) {
        scales[i].mean = dataset_value(data, 0, first + i) + scales[i].mean / (double)data->rows;
    }
    for (int64_t row = 0; row < data->rows; row++) {
        for (int64_t i = 0; i < count; i++) {
            double distance = dataset_value(data, row, first + i) - scales[i].mean;
            scales[i].deviation += distance * distance;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        double deviation = sqrt(scales[i].deviation / (double)data->rows);
        scales[i].deviation =
            deviation > NOISE * fabs(scales[i].mean) ? deviation : fmax(deviation, 1);
    }
}

bool measure_scalings(const dataset *data, schema *meaning) {
    meaning->features = allocate(data->columns, sizeof(scaling));
    if (!meaning->features) {
        return false;
    }
    measure(data, 0, data->columns, meaning->features);
    if (meaning->regression) {
        meaning->target = (scaling){0};
        measure(data, data->columns, 1, &meaning->target);
    }
    return true;
}

/* False, with the value left as it was, if the result does not fit. */
static bool apply(scaling scale, dataset *data, int64_t row, int64_t column) {
    double standard = (dataset_value(data, row, column) - scale.mean) / scale.deviation;
    if (fabs(standard) > FLT_MAX) {
        return false;
    }
    *dataset_cell(data, row, column) = (float)standard;
    return true;
}

#define TOO_FAR "is so far from the training rows' values that it overflows fp32 when standardised"

bool scale_features(const schema *meaning, const char *origin, dataset *data) {
    for (int64_t row = 0; meaning->features && row < data->rows; row++) {
        for (int64_t column = 0; column < data->columns; column++) {
            if (!apply(meaning->features[column], data, row, column)) {
                return FAIL("%s: row %" PRId64 ", feature %" PRId64 ": %g " TOO_FAR, origin,
                            row + 1, column + 1, dataset_value(data, row, column));
            }
        }
    }
    return true;
}

bool scale_targets(const schema *meaning, const char *origin, dataset *data) {
    for (int64_t row = 0; meaning->regression && row < data->rows; row++) {
        if (!apply(meaning->target, data, row, data->columns)) {
            return FAIL("%s: row %" PRId64 ": the target %g " TOO_FAR, origin, row + 1,
                        dataset_value(data, row, data->columns));
        }
    }
    return true;
}
