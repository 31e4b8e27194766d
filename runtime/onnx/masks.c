#include "runtime/onnx/masks.h"

#include "runtime/onnx/elementwise.h"
#include "runtime/onnx/origins.h"

enum { QUERIES = 2, KEYS = 3, MOST_STEPS = 16 };

/* Whether it is 0, 1, 2, ... in some shape. */
static bool counts_up(const dp_term *term) {
    for (int32_t i = 0; term != NULL && i < MOST_STEPS; i++) {
        const dp_term *step = dp_source(term, "Range", 2);
        if (step != NULL) {
            return term->element == DP_WHOLE && term->numbering == DP_NO_ROW_NUMBERS &&
                   term->sources[0]->is_zero && dp_size_is(step->numbers[0].whole, 1);
        }
        const dp_term *addend = dp_source(term, "Add", 1);
        bool adds_nothing = addend != NULL && addend->is_zero &&
                            dp_dims_equal(&term->dims, &term->sources[0]->dims);
        bool is_view =
            dp_source(term, "Unsqueeze", 0) != NULL || dp_source(term, "Reshape", 0) != NULL;
        term = adds_nothing || is_view ? term->sources[0] : NULL;
    }
    return false;
}

/* Whether it broadcasts to the scores as each element's place along one axis. */
static bool is_position(const dp_term *term, const dp_dims *scores, int32_t axis) {
    int32_t own = term != NULL ? term->dims.rank - scores->rank + axis : -1;
    return own >= 0 && counts_up(term) &&
           dp_sizes_equal(term->dims.sizes[own], scores->sizes[axis]) &&
           dp_sizes_equal(dp_span(&term->dims, 0, term->dims.rank), scores->sizes[axis]);
}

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

static bool hides_nothing(const dp_term *part) {
    const dp_term *bound = dp_source(part, "GreaterOrEqual", 1);
    return (bound != NULL && bound->is_zero && counts_up(part->sources[0])) ||
           is_triangle(part, 1, 1);
}

static bool is_causal(const dp_term *part, const dp_dims *scores) {
    const dp_size *sizes = scores->sizes;
    int32_t rank = part->dims.rank;
    if (is_position(dp_source(part, "LessOrEqual", 0), scores, KEYS)) {
        return is_position(part->sources[1], scores, QUERIES);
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
        } else if (!hides_nothing(part)) {
            rest = rest != NULL ? dp_combine(visit, DP_MINIMUM, rest, part) : part;
        }
    }
    return rest;
}
