#include "runtime/onnx/masks.h"

#include "runtime/onnx/elementwise.h"
#include "runtime/onnx/origins.h"

enum { QUERIES = 2, KEYS = 3, MOST_STEPS = 16 };

/* For a constant: whether it is true just on and below the diagonal of each such matrix. */
static bool is_triangle(const dp_term *part, int64_t queries, int64_t keys) {
    bool is = part->stored != NULL || dp_is_known(part);
    int64_t count = dp_fixed_count(&part->dims);
    for (int64_t i = 0; is && i < count; i++) {
        const dp_size truth = part->stored != NULL ? dp_fixed(dp_stored_whole(part->stored, i))
                                                   : part->numbers[i].whole;
        is = dp_size_is(truth, i % keys <= i / keys % queries);
    }
    return is;
}

static bool is_causal(const dp_term *part, const dp_dims *scores) {
    const dp_size *sizes = scores->sizes;
    int32_t rank = part->dims.rank;
    if (dp_counts_along(dp_source(part, "LessOrEqual", 0), scores, KEYS)) {
        return dp_counts_along(part->sources[1], scores, QUERIES);
    }
    return rank >= 2 && dp_fixed_count(&part->dims) > 0 &&
           dp_sizes_equal(part->dims.sizes[rank - 2], sizes[QUERIES]) &&
           dp_sizes_equal(part->dims.sizes[rank - 1], sizes[KEYS]) &&
           is_triangle(part, sizes[QUERIES].factor, sizes[KEYS].factor);
}

dp_term *dp_simplify_mask(dp_visit *visit, dp_term *mask, const dp_dims *scores, bool *causal) {
    dp_term *pending[MOST_STEPS + 1] = {mask};
    dp_term *rest = NULL;
    for (int32_t count = 1, steps = 0; count > 0; steps++) {
        dp_term *part = pending[--count];
        if (steps < MOST_STEPS && dp_source(part, "And", 0) != NULL) {
            pending[count++] = part->sources[0];
            pending[count++] = part->sources[1];
        } else if (steps < MOST_STEPS && dp_source(part, "Expand", 0) != NULL) {
            pending[count++] = part->sources[0];
        } else if (is_causal(part, scores)) {
            *causal = true;
        } else if (!dp_is_filled_with(part, 1)) {
            rest = rest != NULL ? dp_combine(visit, DP_MINIMUM, rest, part) : part;
        }
    }
    return rest;
}
