#include "examples/train/columns/standardise.h"

#include "examples/common/program.h"
#include "examples/train/files/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A column that varies by less than this part of its mean holds only the rounding of doubles. */
#define DOUBLE_NOISE 0x1p-44

/* And by less than this, perhaps only that of a sum in fp32. */
#define FLOAT_NOISE 0x1p-19

/* Two floats' worth, or 14 digits. A resumed run must round its rows as every release has. */
static double kept_digits(double value) {
    float rounded = (float)value;
    return (double)rounded + (float)(value - rounded);
}

/* Whether it is an fp32 number, or one printed with fewer digits, as 1.0000001 is. */
static bool came_from_fp32(double value) {
    float rounded = (float)value;
    bool found = rounded == value;
    for (int digits = FLT_DIG; !found && digits <= DBL_DIG; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, rounded);
        found = strtod(text, NULL) == value;
    }
    return found;
}

/* Timestamps lie as close together as noise does, but are whole, or have digits that fp32 lacks. */
static void look_for_signal(double value, double distance, moments *sums) {
    sums->has_fractions = sums->has_fractions || value != floor(value);
    sums->varies = fabs(distance) > FLOAT_NOISE * fabs(sums->first) ||
                   ((distance != 0 || sums->count == 0) && !came_from_fp32(value));
}

void measure_row(const double *values, int64_t count, moments *sums) {
    for (int64_t i = 0; i < count; i++, sums++) {
        if (isnan(values[i])) {
            continue;
        }
        double value = kept_digits(values[i]);
        sums->first = sums->count == 0 ? value : sums->first;
        double distance = value - sums->first;
        if (!sums->varies) {
            look_for_signal(values[i], distance, sums);
        }
        sums->count++;
        sums->sum += distance;
        sums->squares += distance * distance;
    }
}

static scaling scaling_of(const moments *sums) {
    double count = fmax((double)sums->count, 1);
    double shift = sums->sum / count;
    double mean = sums->first + shift;
    double deviation = sqrt(fmax(sums->squares / count - shift * shift, 0));
    bool constant =
        deviation <= DOUBLE_NOISE * fabs(mean) || (!sums->varies && sums->has_fractions);
    return (scaling){mean, constant ? fmax(deviation, 1) : deviation};
}

bool set_scalings(const moments *sums, schema *meaning) {
    meaning->scales = allocate(meaning->input_count, sizeof(scaling));
    if (!meaning->scales) {
        return false;
    }
    for (int64_t i = 0; i < meaning->column_count; i++) {
        const schema_column *column = &meaning->columns[i];
        for (int64_t input = column->first_input; input < column->first_input + inputs_of(column);
             input++) {
            meaning->scales[input] = scaling_of(&sums[input]);
            if (column->kind == COLUMN_CATEGORY) {
                meaning->scales[input].deviation = 1;
            }
        }
    }
    if (meaning->regression && meaning->standardised) {
        meaning->target = scaling_of(&sums[meaning->input_count]);
    }
    return true;
}

/* The column's name in quotes, or else its number. */
static name_text column_title(const schema *meaning, int64_t column) {
    name_text title;
    if (meaning->names.count > 0) {
        snprintf(title.text, sizeof title.text, "'%s'",
                 printable(meaning->names.entries[column]->text).text);
    } else {
        snprintf(title.text, sizeof title.text, "%" PRId64, column + 1);
    }
    return title;
}

static bool lies_elsewhere(const moments *sums, scaling saved) {
    scaling own = scaling_of(sums);
    double ratio = sums->varies && sums->squares > 0 ? own.deviation / saved.deviation : 1;
    return sums->count > 0 &&
           (fabs(own.mean - saved.mean) > saved.deviation / 2 || ratio > 2 || ratio < 0.5);
}

void compare_scalings(const moments *sums, const schema *meaning, const char *path) {
    int64_t differing = 0;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        const schema_column *column = &meaning->columns[i];
        bool is_target = i == meaning->label && meaning->regression && meaning->standardised;
        if (!is_target && (inputs_of(column) == 0 || column->kind == COLUMN_CATEGORY)) {
            continue;
        }
        const moments *own = &sums[is_target ? meaning->input_count : column->first_input];
        scaling saved = is_target ? meaning->target : meaning->scales[column->first_input];
        if (lies_elsewhere(own, saved) && differing++ == 0) {
            complain("%s: column %s has the mean %g and the deviation %g, where the model's rows "
                     "had %g and %g; the model's scaling applies",
                     path, column_title(meaning, i).text, scaling_of(own).mean,
                     scaling_of(own).deviation, saved.mean, saved.deviation);
        }
    }
    if (differing > 1) {
        complain("%s: so it is with %" PRId64 " more columns", path, differing - 1);
    }
}

/* An input's column, counted from 1 among those that have inputs. */
static int64_t feature_number(const schema *meaning, int64_t input) {
    int64_t number = 0;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        number += inputs_of(&meaning->columns[i]) > 0 && meaning->columns[i].first_input <= input;
    }
    return number;
}

static double standardised(double value, scaling scale) {
    return (kept_digits(value) - scale.mean) / scale.deviation;
}

#define TOO_FAR "is so far from the training rows' values that it overflows fp32 when standardised"

bool scale_inputs(const schema *meaning, const double *values, const char *path, int64_t row,
                  float *inputs) {
    for (int64_t i = 0; i < meaning->input_count; i++) {
        double value = values[i];
        if (isnan(value) && !meaning->scales) {
            return FAIL("%s: row %" PRId64 ", feature %" PRId64
                        " is a gap, and the model was saved "
                        "without the means that fill one",
                        path, row + 1, feature_number(meaning, i));
        }
        if (isnan(value)) {
            value = meaning->standardised ? 0 : meaning->scales[i].mean;
        } else if (meaning->standardised) {
            value = standardised(value, meaning->scales[i]);
        }
        if (fabs(value) > FLT_MAX) {
            return FAIL("%s: row %" PRId64 ", feature %" PRId64 ": %g " TOO_FAR, path, row + 1,
                        feature_number(meaning, i), values[i]);
        }
        inputs[i] = (float)value;
    }
    return true;
}

bool scale_target(const schema *meaning, const double *values, const char *path, int64_t row,
                  float *result) {
    double given = values[meaning->input_count];
    double value = standardised(given, meaning->target);
    if (fabs(value) > FLT_MAX) {
        return FAIL("%s: row %" PRId64 ": the target %g " TOO_FAR, path, row + 1, given);
    }
    *result = (float)value;
    return true;
}
