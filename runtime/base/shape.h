/* Checking, comparing and printing shapes and element types. */
#ifndef DP_BASE_SHAPE_H
#define DP_BASE_SHAPE_H

#include "runtime/base/error.h"
#include "runtime/base/length.h"

#include <dpar/losses.h>

/* Text returned by value, to be used within one expression. */
typedef struct dp_label {
    char text[192];
} dp_label;

/* "[batch, 784]" */
dp_label dp_shape_label(dp_shape shape);
const char *dp_dtype_name(dp_dtype dtype);

/* Refuses a bad rank, a dimension below `smallest` and a size that overflows. */
dp_status dp_check_shape(dp_shape shape, int64_t smallest);
/* The same for a value's, whose sizes may vary. The batch must have been filled in. */
dp_status dp_check_value_shape(dp_shape shape);
dp_status dp_check_dtype(dp_dtype dtype);

bool dp_shapes_equal(dp_shape a, dp_shape b);

static inline bool dp_dtype_is_float(dp_dtype dtype) {
    return dtype == DP_F32 || dtype == DP_BF16;
}

/* Whether an input of one type takes a tensor of another. Bytes are not taken for floats, as they
 * would be off by the factor that the model expects to have been applied. */
static inline bool dp_dtype_accepts(dp_dtype input, dp_dtype tensor) {
    return input == DP_U8 ? tensor == DP_U8 : dp_dtype_is_float(input) == dp_dtype_is_float(tensor);
}

static inline bool dp_shape_has_rows(dp_shape shape) {
    return shape.rank > 0 && shape.dims[0] == DP_BATCH;
}

/* Puts `rows` in DP_BATCH's place, if it has one. */
static inline dp_shape dp_shape_with_rows(dp_shape shape, int64_t rows) {
    if (dp_shape_has_rows(shape)) {
        shape.dims[0] = rows;
    }
    return shape;
}

/* And `total_rows` in each DP_WHOLE_BATCH's. */
static inline dp_shape dp_shape_with_batch(dp_shape shape, int64_t rows, int64_t total_rows) {
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        shape.dims[i] = shape.dims[i] == DP_WHOLE_BATCH ? total_rows : shape.dims[i];
    }
    return dp_shape_with_rows(shape, rows);
}

static inline bool dp_spans_whole_batch(dp_shape shape) {
    return !dp_shapes_equal(dp_shape_with_batch(shape, DP_BATCH, 1), shape);
}

/* The lengths that a shape depends on, as bits. */
uint32_t dp_shape_lengths(dp_shape shape);

/* Puts in the place of each size that varies what it comes to. */
dp_shape dp_shape_at(dp_shape shape, const dp_lengths *lengths);

/* Refuses lengths that leave one of a shape's sizes below 1. */
dp_status dp_check_sizes_at(dp_shape shape, const dp_lengths *lengths);

/* Notes the lengths that a tensor of shape `given` tells, of those that are still 0. Refuses one
 * that is out of range. */
dp_status dp_read_lengths(dp_shape declared, dp_shape given, const dp_lengths *longest,
                          dp_lengths *lengths);

/* For a message: the shape as declared and, if it varies, what it comes to at the known lengths. */
dp_label dp_expected_label(dp_shape declared, const dp_lengths *lengths);

static inline int64_t dp_shape_last(dp_shape shape) {
    return shape.dims[shape.rank - 1];
}

static inline dp_shape dp_no_shape(void) {
    return (dp_shape){.rank = -1};
}

#endif
