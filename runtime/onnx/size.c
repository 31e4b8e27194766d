#include "runtime/onnx/size.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

dp_size dp_symbol(int32_t symbol) {
    dp_size size = dp_fixed(1);
    size.powers[symbol] = 1;
    return size;
}

bool dp_same_symbols(dp_size a, dp_size b) {
    return !a.is_unknown && !b.is_unknown && memcmp(a.powers, b.powers, sizeof a.powers) == 0;
}

bool dp_is_fixed(dp_size size) {
    return dp_same_symbols(size, dp_fixed(1));
}

bool dp_sizes_equal(dp_size a, dp_size b) {
    return a.factor == b.factor && dp_same_symbols(a, b);
}

bool dp_size_is(dp_size size, int64_t number) {
    return dp_sizes_equal(size, dp_fixed(number));
}

dp_size dp_times(dp_size a, dp_size b) {
    bool lost = a.is_unknown || b.is_unknown;
    lost |= __builtin_mul_overflow(a.factor, b.factor, &a.factor);
    for (int32_t i = 0; i < DP_MAX_SYMBOLS; i++) {
        lost |= __builtin_add_overflow(a.powers[i], b.powers[i], &a.powers[i]);
    }
    if (lost) {
        return dp_unknown_size();
    }
    return a.factor == 0 ? dp_fixed(0) : a;
}

dp_size dp_over(dp_size a, dp_size b) {
    if (a.is_unknown || b.is_unknown || b.factor == 0 ||
        (a.factor == INT64_MIN && b.factor == -1) || a.factor % b.factor != 0) {
        return dp_unknown_size();
    }
    a.factor /= b.factor;
    for (int32_t i = 0; i < DP_MAX_SYMBOLS && a.factor != 0; i++) {
        if (__builtin_sub_overflow(a.powers[i], b.powers[i], &a.powers[i])) {
            return dp_unknown_size();
        }
    }
    return a;
}

dp_size dp_span(const dp_dims *dims, int32_t begin, int32_t end) {
    dp_size product = dp_fixed(1);
    for (int32_t i = begin; i < end; i++) {
        product = dp_times(product, dims->sizes[i]);
    }
    return product;
}

bool dp_dims_equal(const dp_dims *a, const dp_dims *b) {
    bool equal = a->rank == b->rank;
    for (int32_t i = 0; equal && i < a->rank; i++) {
        equal = dp_sizes_equal(a->sizes[i], b->sizes[i]);
    }
    return equal;
}

int32_t dp_batch_axis(const dp_dims *dims) {
    for (int32_t i = 0; i < dims->rank; i++) {
        if (dp_has_batch(dims->sizes[i])) {
            return i;
        }
    }
    return -1;
}

int64_t dp_fixed_count(const dp_dims *dims) {
    for (int32_t i = 0; i < dims->rank; i++) {
        if (!dp_is_fixed(dims->sizes[i])) {
            return -1;
        }
    }
    const dp_size count = dp_span(dims, 0, dims->rank);
    return count.is_unknown ? -1 : count.factor;
}

static void append(dp_label *label, const char *separator, const char *text) {
    size_t length = strlen(label->text);
    (void)snprintf(label->text + length, sizeof label->text - length, "%s%s", separator, text);
}

static void append_size(dp_label *label, dp_size size) {
    char part[32];
    const char *separator = "";
    if (size.factor != 1 || dp_is_fixed(size)) {
        (void)snprintf(part, sizeof part, "%" PRId64, size.factor);
        append(label, "", size.is_unknown ? "?" : part);
        separator = "*";
    }
    for (int32_t i = 0; i < DP_MAX_SYMBOLS; i++) {
        (void)snprintf(part, sizeof part, "length%d", i);
        for (int32_t j = 0; j < size.powers[i]; j++) {
            append(label, separator, i == DP_BATCH_SYMBOL ? "batch" : part);
            separator = "*";
        }
    }
}

dp_label dp_dims_label(const dp_dims *dims) {
    dp_label label = {"["};
    for (int32_t i = 0; i < dims->rank; i++) {
        append(&label, i > 0 ? ", " : "", "");
        append_size(&label, dims->sizes[i]);
    }
    append(&label, "", "]");
    return label;
}
