#include "runtime/base/shape.h"

#include "runtime/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

size_t dp_dtype_size(dp_dtype dtype) {
    switch (dtype) {
    case DP_U8:
        return 1;
    case DP_BF16:
        return 2;
    case DP_F32:
    case DP_I32:
        return 4;
    case DP_I64:
        return 8;
    }
    return 0;
}

const char *dp_dtype_name(dp_dtype dtype) {
    switch (dtype) {
    case DP_F32:
        return "f32";
    case DP_BF16:
        return "bf16";
    case DP_I32:
        return "i32";
    case DP_I64:
        return "i64";
    case DP_U8:
        return "u8";
    }
    return "an unknown type";
}

dp_status dp_check_dtype(dp_dtype dtype) {
    DP_REQUIRE(dp_dtype_size(dtype) > 0, "%d is not an element type (dp_dtype)", (int)dtype);
    return DP_OK;
}

int64_t dp_shape_elements(dp_shape shape) {
    if (shape.rank < 0 || shape.rank > DP_MAX_RANK) {
        return -1;
    }
    /* Zeros are passed over, so that a row's size is sound even where there are no rows. */
    int64_t product = 1;
    bool empty = false;
    for (int64_t i = 0; i < shape.rank; i++) {
        empty |= shape.dims[i] == 0;
        if (shape.dims[i] < 0 ||
            __builtin_mul_overflow(product, dp_max(shape.dims[i], 1), &product)) {
            return -1;
        }
    }
    return empty ? 0 : product;
}

dp_label dp_shape_label(dp_shape shape) {
    dp_label label = {"["};
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        const dp_size_text size = dp_size_label(shape.dims[i]);
        const char *name = shape.dims[i] == DP_WHOLE_BATCH ? "whole batch" : size.text;
        size_t used = strlen(label.text);
        (void)snprintf(label.text + used, sizeof label.text - used - 1, "%s%s", i > 0 ? ", " : "",
                       i == 0 && shape.dims[0] == DP_BATCH ? "batch" : name);
    }
    label.text[strlen(label.text)] = ']';
    return label;
}

dp_status dp_check_shape(dp_shape shape, int64_t smallest) {
    DP_REQUIRE(shape.rank >= 0 && shape.rank <= DP_MAX_RANK,
               "a shape's rank is %" PRId64 ", but must be 0 to %d", shape.rank, DP_MAX_RANK);
    dp_shape filled = shape;
    for (int64_t i = 0; i < shape.rank; i++) {
        DP_REQUIRE(!dp_size_varies(shape.dims[i]),
                   "dimension %" PRId64 " of shape %s varies, but a parameter, a constant or a "
                   "tensor has one size",
                   i, dp_shape_label(shape).text);
        DP_REQUIRE(shape.dims[i] >= smallest,
                   "dimension %" PRId64 " of shape %s is %" PRId64
                   ", but must be at least %" PRId64,
                   i, dp_shape_label(shape).text, shape.dims[i], smallest);
        filled.dims[i] = dp_max(shape.dims[i], 1);
    }
    int64_t elements = dp_shape_elements(filled);
    DP_REQUIRE(elements >= 0 && elements <= DP_MAX_ELEMENTS,
               "the size of shape %s overflows: it is too large, at more than 2^44 elements",
               dp_shape_label(shape).text);
    return DP_OK;
}

bool dp_shapes_equal(dp_shape a, dp_shape b) {
    return a.rank == b.rank && a.rank >= 0 &&
           memcmp(a.dims, b.dims, (size_t)a.rank * sizeof a.dims[0]) == 0;
}

dp_status dp_check_value_shape(dp_shape shape) {
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        shape.dims[i] = dp_size_varies(shape.dims[i]) ? 1 : shape.dims[i];
        /* What `length * 4` or `length / 2` comes to. */
        DP_REQUIRE(shape.dims[i] >= -DP_MAX_ELEMENTS && shape.dims[i] <= DP_MAX_ELEMENTS,
                   "dimension %" PRId64 " of a shape is %" PRId64
                   ", but must be 1 to 2^44; C can neither multiply nor divide a size that varies, "
                   "so take such a size from dp_length_times or dp_value_shape",
                   i, shape.dims[i]);
    }
    return dp_check_shape(shape, 1);
}

uint32_t dp_shape_lengths(dp_shape shape) {
    uint32_t lengths = 0;
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        lengths |= shape.dims[i] < DP_WHOLE_BATCH ? dp_size_lengths(shape.dims[i]) : 0;
    }
    return lengths;
}

dp_shape dp_shape_at(dp_shape shape, const dp_lengths *lengths) {
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        if (shape.dims[i] < DP_WHOLE_BATCH) {
            shape.dims[i] = dp_size_at(shape.dims[i], lengths);
        }
    }
    return shape;
}

dp_status dp_check_sizes_at(dp_shape shape, const dp_lengths *lengths) {
    for (int64_t i = 0; i < shape.rank; i++) {
        DP_REQUIRE(!dp_size_varies(shape.dims[i]) || dp_size_at(shape.dims[i], lengths) > 0,
                   "the inputs are too short: dimension %" PRId64 " of %s comes to %" PRId64, i,
                   dp_shape_label(shape).text, dp_size_at(shape.dims[i], lengths));
    }
    return DP_OK;
}

dp_status dp_read_lengths(dp_shape declared, dp_shape given, const dp_lengths *longest,
                          dp_lengths *lengths) {
    for (int64_t i = 0; given.rank == declared.rank && i < declared.rank; i++) {
        int32_t index = declared.dims[i] < DP_WHOLE_BATCH ? dp_sole_length(declared.dims[i]) : -1;
        if (index < 0) {
            continue;
        }
        int64_t offset = dp_size_at(declared.dims[i], &(dp_lengths){0});
        int64_t scale = dp_size_factor(declared.dims[i] - offset);
        int64_t most = dp_size_at(declared.dims[i], longest);
        int64_t least = offset + scale * dp_max(1, -offset / scale + 1);
        DP_REQUIRE(given.dims[i] >= least && given.dims[i] <= most &&
                       (given.dims[i] - offset) % scale == 0,
                   "its shape is %s, but dimension %" PRId64 " of %s must be %" PRId64
                   " to %" PRId64 "%s%s",
                   dp_shape_label(given).text, i, dp_shape_label(declared).text, least, most,
                   scale > 1 ? ", in steps of " : "", scale > 1 ? dp_size_label(scale).text : "");
        if (lengths->of[index] == 0) {
            lengths->of[index] = (int32_t)((given.dims[i] - offset) / scale);
        }
    }
    return DP_OK;
}

dp_label dp_expected_label(dp_shape declared, const dp_lengths *lengths) {
    uint32_t needed = dp_shape_lengths(declared);
    bool known = needed != 0;
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        known &= (needed >> i & 1) == 0 || lengths->of[i] != 0;
    }
    dp_label label = dp_shape_label(declared);
    if (known) {
        size_t used = strlen(label.text);
        (void)snprintf(label.text + used, sizeof label.text - used,
                       ", which the inputs make %.100s",
                       dp_shape_label(dp_shape_at(declared, lengths)).text);
    }
    return label;
}
