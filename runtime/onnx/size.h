/* Sizes that are known only as products of the batch and of variable lengths. */
#ifndef DP_ONNX_SIZE_H
#define DP_ONNX_SIZE_H

#include "runtime/base/shape.h"

enum { DP_BATCH_SYMBOL = 0, DP_MAX_SYMBOLS = 15 };

/* `factor` times a power of each symbol. A symbol is at least 1. */
typedef struct dp_size {
    int64_t factor;
    uint8_t powers[DP_MAX_SYMBOLS];
    bool is_unknown; /* it has no such form; like NaN, that passes on to results */
} dp_size;

typedef struct dp_dims {
    int32_t rank;
    dp_size sizes[DP_MAX_RANK];
} dp_dims;

static inline dp_size dp_fixed(int64_t number) {
    return (dp_size){.factor = number};
}

static inline dp_size dp_unknown_size(void) {
    return (dp_size){.is_unknown = true};
}

static inline bool dp_has_batch(dp_size size) {
    return size.powers[DP_BATCH_SYMBOL] > 0;
}

/* With a batch of one row. */
static inline dp_size dp_in_one_row(dp_size size) {
    size.powers[DP_BATCH_SYMBOL] = 0;
    return size;
}

dp_size dp_symbol(int32_t symbol);
bool dp_is_fixed(dp_size size);
bool dp_size_is(dp_size size, int64_t number);
bool dp_sizes_equal(dp_size a, dp_size b);
bool dp_same_symbols(dp_size a, dp_size b);
dp_size dp_times(dp_size a, dp_size b);

/* Unknown unless it is exact. */
dp_size dp_over(dp_size a, dp_size b);

/* The product of the sizes from `begin` to before `end`. */
dp_size dp_span(const dp_dims *dims, int32_t begin, int32_t end);
bool dp_dims_equal(const dp_dims *a, const dp_dims *b);

/* The axis whose size has the batch as a factor, or -1. */
int32_t dp_batch_axis(const dp_dims *dims);

/* -1 unless all the sizes are fixed. */
int64_t dp_fixed_count(const dp_dims *dims);

/* "[4*batch, length, 8]" */
dp_label dp_dims_label(const dp_dims *dims);

#endif
