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
        size_t used = strlen(label.text);
        if (i == 0 && shape.dims[0] == DP_BATCH) {
            (void)snprintf(label.text + used, sizeof label.text - used, "batch");
        } else if (shape.dims[i] == DP_WHOLE_BATCH) {
            (void)snprintf(label.text + used, sizeof label.text - used, "%swhole batch",
                           i > 0 ? ", " : "");
        } else {
            (void)snprintf(label.text + used, sizeof label.text - used, "%s%" PRId64,
                           i > 0 ? ", " : "", shape.dims[i]);
        }
    }
    label.text[strlen(label.text)] = ']';
    return label;
}

dp_status dp_check_shape(dp_shape shape, int64_t smallest) {
    DP_REQUIRE(shape.rank >= 0 && shape.rank <= DP_MAX_RANK,
               "a shape's rank is %" PRId64 ", but must be 0 to %d", shape.rank, DP_MAX_RANK);
    dp_shape filled = shape;
    for (int64_t i = 0; i < shape.rank; i++) {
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
