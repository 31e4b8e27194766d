#include "examples/train/files/array.h"

#include "examples/common/program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool array_attach(array *result, const file_bytes *file, size_t header_bytes) {
    result->path = file->path;
    result->rows = result->dims[0];
    result->columns = 1;
    for (int axis = 0; axis < result->rank; axis++) {
        if (result->dims[axis] == 0) {
            return FAIL("%s: it holds no values: dimension %d is 0", file->path, axis + 1);
        }
        if (!size_allowed(file->path, result->dims[axis], result->columns)) {
            return false;
        }
        result->columns *= axis > 0 ? result->dims[axis] : 1;
    }
    if (!size_allowed(file->path, result->rows, result->columns)) {
        return false;
    }
    size_t declared = (size_t)(result->rows * result->columns) * result->element_bytes;
    size_t present = file->size - header_bytes;
    result->elements = (const uint8_t *)file->data + header_bytes;
    return present == declared ||
           FAIL("%s: it is %s: its header declares %zu bytes of values, and %zu follow", file->path,
                present < declared ? "cut short" : "too long", declared, present);
}

uint64_t read_unsigned(const void *bytes, size_t count, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = value << 8 | ((const uint8_t *)bytes)[big_endian ? i : count - 1 - i];
    }
    return value;
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    }
    return bits >> 15 ? -magnitude : magnitude;
}

static double float_value(uint64_t bits, size_t bytes) {
    if (bytes == sizeof(double)) {
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    uint32_t low_bits = (uint32_t)bits;
    float value = 0;
    memcpy(&value, &low_bits, sizeof value);
    return bytes == sizeof(float) ? value : half_value(bits);
}

static double element_value(const array *source, int64_t index) {
    size_t size = source->element_bytes;
    uint64_t bits =
        read_unsigned(source->elements + (size_t)index * size, size, source->big_endian);
    if (source->kind == ELEMENT_FLOAT) {
        return float_value(bits, size);
    }
    uint64_t sign = source->kind == ELEMENT_SIGNED ? UINT64_C(1) << ((8 * size - 1) % 64) : 0;
    return bits & sign ? -(double)(~bits & (sign - 1)) - 1 : (double)bits;
}

static bool holds_text(const array *source) {
    return source->kind == ELEMENT_BYTES || source->kind == ELEMENT_UTF32;
}

/* Where a column of the first row lies. Columns are numbered in C's order. */
static int64_t column_offset(const array *source, int64_t column) {
    if (!source->fortran_order) {
        return column;
    }
    int64_t offset = 0;
    for (int axis = source->rank - 1; axis > 0; axis--) {
        offset = offset * source->dims[axis] + column % source->dims[axis];
        column /= source->dims[axis];
    }
    return offset * source->rows;
}

static bool check_finite(const array *source, int64_t row, int64_t column, double value) {
    if (isnan(value) || fabs(value) > FLT_MAX) {
        return FAIL("%s: row %" PRId64 ", column %" PRId64 ": %g is not a finite fp32 number",
                    source->path, row + 1, column + 1, value);
    }
    return true;
}

static bool copy_features(const array *source, dataset *data) {
    int64_t *offsets = allocate(data->columns, sizeof(int64_t));
    bool copied = offsets != NULL;
    for (int64_t column = 0; copied && column < data->columns; column++) {
        offsets[column] = column_offset(source, column);
    }
    for (int64_t row = 0; copied && row < data->rows; row++) {
        int64_t start = source->fortran_order ? row : row * data->columns;
        for (int64_t column = 0; copied && column < data->columns; column++) {
            double value = element_value(source, start + offsets[column]);
            /* A divided byte needs no remainder. */
            value = source->divisor == 1 ? value : (float)(value / source->divisor);
            copied =
                check_finite(source, row, column, value) && dataset_store(data, row, column, value);
        }
    }
    free(offsets);
    return copied;
}

/* Strings are padded with zeros, and given a byte order mark so that decode_text can read them. */
static bool set_text_label(const array *source, int64_t row, table *content) {
    char raw[4 + 4 * (MAX_NAME_BYTES + 1)];
    size_t unit = source->kind == ELEMENT_UTF32 ? 4 : 1;
    size_t used = unit == 4 ? 4 : 0;
    memcpy(raw, source->big_endian ? "\0\0\xfe\xff" : "\xff\xfe\0\0", used);
    const uint8_t *at = source->elements + (size_t)row * source->element_bytes;
    const uint8_t *end = at + source->element_bytes;
    for (; at < end && used < sizeof raw && read_unsigned(at, unit, false) != 0; at += unit) {
        memcpy(raw + used, at, unit);
        used += unit;
    }
    file_bytes text;
    bool decoded = decode_text(&(file_bytes){source->path, raw, .size = used}, &text);
    name_text spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*s", decoded ? (int)text.size : 0, text.data);
    bytes_free(&text);
    return decoded && set_label(content, row, spelling.text, row + 1);
}

static bool set_target(const array *source, int64_t row, bool regression, table *content) {
    if (holds_text(source)) {
        return set_text_label(source, row, content);
    }
    double value = element_value(source, row);
    if (!check_finite(source, row, 0, value)) {
        return false;
    }
    if (regression) {
        return dataset_store(&content->data, row, content->data.columns, value);
    }
    char spelling[32];
    snprintf(spelling, sizeof spelling, "%.17g", value);
    return set_label(content, row, spelling, row + 1);
}

static bool labels_suit(const array *features, const array *labels, bool regression) {
    if (labels->columns != 1) {
        return FAIL("%s: it has %" PRId64 " values in a row, where one label is expected",
                    labels->path, labels->columns);
    }
    if (regression && holds_text(labels)) {
        return FAIL("%s: it holds text, and --regression needs numbers", labels->path);
    }
    return features->rows == labels->rows ||
           FAIL("%s has %" PRId64 " rows, but %s has %" PRId64, features->path, features->rows,
                labels->path, labels->rows);
}

bool table_from_arrays(const array *features, const array *labels, const table_request *request,
                       table *content) {
    if (holds_text(features)) {
        return FAIL("%s: it holds text, and features must be numbers", features->path);
    }
    if (request->like && request->like->feature_count != features->columns) {
        return FAIL("%s: a row has %" PRId64 " values, but the model takes %" PRId64,
                    features->path, features->columns, request->like->feature_count);
    }
    content->data = (dataset){.rows = features->rows, .columns = features->columns};
    content->scheme.feature_count = features->columns;
    content->scheme.label_place = features->columns;
    bool complete = (!labels || labels_suit(features, labels, request->regression)) &&
                    dataset_reserve(&content->data, features->rows) &&
                    copy_features(features, &content->data);
    if (labels) {
        snprintf(content->label_file.text, sizeof content->label_file.text, "%s", labels->path);
        for (int64_t row = 0; complete && row < labels->rows; row++) {
            complete = set_target(labels, row, request->regression, content);
        }
    }
    return complete;
}
