/* A term is one of the model's tensors as the importer knows it. Small ones that depend only on
 * constants and shapes are worked out at import; the rest become values of the module.
 *
 * A model may put the batch anywhere: [length, batch, features], or [batch*heads, length, size].
 * A module keeps it first. So one row of a term's value holds what the tensor would hold with a
 * batch of 1, and only an operator that works along the batch's own axis must be refused. See
 * rows.h for the value's shape. */
#ifndef DP_ONNX_TERM_H
#define DP_ONNX_TERM_H

#include "runtime/onnx/size.h"
#include "runtime/onnx/stored.h"

#include <dpar/module.h>

/* The most elements of a term that is worked out at import. */
enum { DP_MAX_KNOWN = 64, DP_MAX_SOURCES = 3 };

/* One element: `real` in a term of DP_REAL, and otherwise `whole`. */
typedef struct dp_number {
    double real;
    dp_size whole;
} dp_number;

typedef enum dp_combination {
    DP_ADD,
    DP_SUBTRACT,
    DP_MULTIPLY,
    DP_DIVIDE, /* integers, towards zero */
    DP_POWER,
    DP_MAXIMUM,
    DP_MINIMUM,
    DP_EQUAL, /* from here on the result is a truth */
    DP_UNEQUAL,
    DP_LESS,
    DP_AT_MOST,
    DP_GREATER,
    DP_AT_LEAST
} dp_combination;

static inline bool dp_compares(dp_combination how) {
    return how >= DP_EQUAL;
}

/* Range(0, batch) numbers the rows, which a replica cannot do. Its value is 0 in each row, which is
 * right for as long as it serves only to index that row. */
typedef enum dp_numbering {
    DP_NO_ROW_NUMBERS,
    DP_ROW_NUMBERS,
    DP_ROW_NUMBERS_FIRST, /* at index 0 of the last axis, as GatherND takes them */
    DP_ROW_OFFSETS,       /* the value plus the row's number times `row_step` */
    DP_ROW_NUMBERS_LOST   /* only the shape is right */
} dp_numbering;

/* Integers or truths that are `start` plus `step` times the place along one axis; see ramps.h. */
typedef struct dp_ramp {
    bool holds; /* if not, the rest is zeros */
    int32_t axis;
    int64_t start;
    int64_t step;
} dp_ramp;

static inline bool dp_is_uniform(dp_ramp ramp) {
    return ramp.holds && ramp.step == 0;
}

typedef struct dp_term {
    dp_element element;
    dp_dims dims;

    /* It has at least one of these three. */
    dp_number *numbers;
    const Onnx__TensorProto *stored;
    dp_value value;

    bool is_parameter;
    bool is_buffer;
    bool is_zero; /* a constant of nothing but zeros */
    dp_ramp ramp; /* read it with dp_ramp_of */

    bool has_rows;
    dp_size outer; /* the batch's axis is [outer, batch, the rest], flattened */
    dp_numbering numbering;
    dp_size row_step;

    /* A sequence of tensors is the term that it was split from, which is its first source. */
    bool is_sequence;

    /* What computed it, if a node did, for recognising layers that arrive in pieces. */
    const Onnx__NodeProto *node;
    struct dp_term *sources[DP_MAX_SOURCES];

    struct dp_term *older; /* the list that frees them */
} dp_term;

/* A parameter has numbers too, but they change. */
static inline bool dp_is_known(const dp_term *term) {
    return term->numbers != NULL && !term->is_parameter;
}

#endif
