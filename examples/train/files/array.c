#include "examples/train/files/array.h"

#include "examples/common/program.h"
#include "examples/train/files/encoding.h"
#include "examples/train/files/request.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool size_allowed(const array *source, int64_t times) {
    if (times > MAX_COLUMNS / source->columns) {
        return FAIL("%s: a row has more than the limit of %d values", source->path, MAX_COLUMNS);
    }
    return source->rows <= MAX_ROWS || source->is_flat ||
           FAIL("%s: it has more than the limit of %d rows", source->path, MAX_ROWS);
}

bool array_attach(array *result, const file_bytes *file, size_t header_bytes) {
    result->path = file->path;
    result->rows = result->dims[0];
    result->columns = 1;
    for (int axis = 0; axis < result->rank; axis++) {
        if (result->dims[axis] == 0) {
            return FAIL("%s: it holds no values: dimension %d is 0", file->path, axis + 1);
        }
        int64_t times = axis > 0 ? result->dims[axis] : 1;
        if (!size_allowed(result, times)) {
            return false;
        }
        result->columns *= times;
    }
    size_t declared = 0;
    if (__builtin_mul_overflow(result->rows * result->columns, result->element_bytes, &declared)) {
        declared = SIZE_MAX;
    }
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
    const uint8_t *at = source->elements + (size_t)index * size;
    /* With constant arguments, the commonest type's read is a single load. */
    uint64_t bits = size == 4 && !source->big_endian ? read_unsigned(at, 4, false)
                                                     : read_unsigned(at, size, source->big_endian);
    if (source->kind == ELEMENT_FLOAT) {
        return float_value(bits, size);
    }
    uint64_t sign = source->kind == ELEMENT_SIGNED ? UINT64_C(1) << ((8 * size - 1) % 64) : 0;
    return bits & sign ? -(double)(~bits & (sign - 1)) - 1 : (double)bits;
}

bool array_holds_text(const array *source) {
    return source->kind == ELEMENT_BYTES || source->kind == ELEMENT_UTF32;
}

/* Where an element lies. Columns are numbered in C's order. */
static int64_t element_index(const array *source, int64_t row, int64_t column) {
    if (!source->fortran_order) {
        return row * source->columns + column;
    }
    int64_t offset = 0;
    for (int axis = source->rank - 1; axis > 1; axis--) {
        offset = offset * source->dims[axis] + column % source->dims[axis];
        column /= source->dims[axis];
    }
    offset = (source->rank > 1 ? offset * source->dims[1] : 0) + column;
    return offset * source->rows + row;
}

bool array_read_row(const array *source, int64_t row, bool allows_nan, double *values) {
    for (int64_t column = 0; column < source->columns; column++) {
        double value = element_value(source, element_index(source, row, column));
        if (fabs(value) > FLT_MAX || (isnan(value) && !allows_nan)) {
            return FAIL("%s: row %" PRId64 ", column %" PRId64 ": %g is not a finite fp32 number",
                        source->path, row + 1, column + 1, value);
        }
        values[column] = source->divisor == 1 ? value : (float)(value / source->divisor);
    }
    return true;
}

void array_prefetch_row(const array *source, int64_t row) {
    if (!source->fortran_order) {
        size_t bytes = (size_t)source->columns * source->element_bytes;
        const uint8_t *start = source->elements + (size_t)row * bytes;
        size_t into_page = (uintptr_t)start % (uintptr_t)getpagesize();
        madvise((void *)(start - into_page), into_page + bytes, MADV_WILLNEED);
    }
}

bool array_read_text(const array *source, int64_t row, const char *encoding, name_text *result) {
    size_t unit = source->kind == ELEMENT_UTF32 ? 4 : 1;
    const uint8_t *start = source->elements + (size_t)row * source->element_bytes;
    size_t used = 0; /* strings are padded with zeros */
    while (used < source->element_bytes && read_unsigned(start + used, unit, false) != 0) {
        used += unit;
    }
    if (source->kind == ELEMENT_UTF32) {
        encoding = source->big_endian ? "UTF-32BE" : "UTF-32LE";
    }
    const file_bytes raw = {source->path, (const char *)start, .size = used};
    file_bytes text;
    bool decoded = decode_text(&raw, encoding, &text);
    snprintf(result->text, sizeof result->text, "%.*s", decoded ? (int)text.size : 0, text.data);
    bytes_free(&text);
    return decoded;
}
