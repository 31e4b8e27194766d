#include "runtime/onnx/ramps.h"

#include <math.h>

static const dp_ramp none = {0};

/* The module's arithmetic is exact only so far, and the limit also keeps ours from overflowing. */
static dp_ramp make_ramp(double start, double step, int32_t axis) {
    return fabs(start) <= 0x1p24 && fabs(step) <= 0x1p24
               ? (dp_ramp){true, step != 0 ? axis : 0, (int64_t)start, (int64_t)step}
               : none;
}

static dp_ramp along(dp_ramp from, int32_t axis) {
    from.axis = from.step != 0 ? axis : 0;
    return from;
}

/* NaN for a size that varies. */
static double constant_at(const dp_term *term, int64_t index) {
    if (term->numbers == NULL) {
        return (double)dp_stored_whole(term->stored, index);
    }
    return dp_is_fixed(term->numbers[index].whole) ? (double)term->numbers[index].whole.factor
                                                   : NAN;
}

dp_ramp dp_constant_ramp(const dp_term *term) {
    int64_t count = dp_fixed_count(&term->dims);
    if (count <= 0 || (term->element != DP_WHOLE && term->element != DP_TRUTH)) {
        return none;
    }
    double start = constant_at(term, 0);
    dp_ramp found = make_ramp(start, 0, 0);
    int64_t stride = count;
    int64_t size = 1;
    for (int32_t i = 0; i < term->dims.rank && found.holds && found.step == 0; i++) {
        size = term->dims.sizes[i].factor;
        stride /= size;
        found = make_ramp(start, size > 1 ? constant_at(term, stride) - start : 0, i);
    }
    for (int64_t i = 0; i < count && found.holds; i++) {
        int64_t place = i / stride % size;
        found.holds = constant_at(term, i) == start + (double)place * (double)found.step;
    }
    return found.holds ? found : none;
}

dp_ramp dp_ramp_of(const dp_term *term) {
    if (term == NULL || term->numbering != DP_NO_ROW_NUMBERS) {
        return none;
    }
    return dp_is_known(term) ? dp_constant_ramp(term) : term->ramp;
}

/* An axis of size 1 has no step, since it may be broadcast. */
dp_term *dp_with_ramp(dp_term *term, dp_ramp ramp) {
    if (term != NULL) {
        ramp.step = ramp.step != 0 && dp_size_is(term->dims.sizes[ramp.axis], 1) ? 0 : ramp.step;
        term->ramp = along(ramp, ramp.axis);
    }
    return term;
}

bool dp_is_filled_with(const dp_term *term, int64_t number) {
    const dp_ramp own = dp_ramp_of(term);
    return dp_is_uniform(own) && own.start == number;
}

bool dp_counts_along(const dp_term *term, const dp_dims *dims, int32_t axis) {
    const dp_ramp own = term != NULL ? dp_broadcast_ramp(term, dims) : none;
    return own.holds && own.start == 0 && own.step == 1 && own.axis == axis &&
           dp_sizes_equal(term->dims.sizes[dp_ramp_of(term).axis], dims->sizes[axis]);
}

dp_ramp dp_broadcast_ramp(const dp_term *x, const dp_dims *dims) {
    const dp_ramp from = dp_ramp_of(x);
    return along(from, from.axis + dims->rank - x->dims.rank);
}

/* Its axis must stay whole, with as many elements after it. */
dp_ramp dp_reshaped_ramp(const dp_term *x, const dp_dims *dims) {
    const dp_ramp from = dp_ramp_of(x);
    for (int32_t i = 0; from.step != 0 && i < dims->rank; i++) {
        if (dp_sizes_equal(dims->sizes[i], x->dims.sizes[from.axis]) &&
            dp_sizes_equal(dp_span(dims, i + 1, dims->rank),
                           dp_span(&x->dims, from.axis + 1, x->dims.rank))) {
            return along(from, i);
        }
    }
    return from.step == 0 ? from : none;
}

dp_ramp dp_permuted_ramp(const dp_term *x, const int32_t *order) {
    const dp_ramp from = dp_ramp_of(x);
    int32_t axis = 0;
    while (from.step != 0 && order[axis] != from.axis) {
        axis++;
    }
    return along(from, axis);
}

dp_ramp dp_sliced_ramp(const dp_term *x, int32_t axis, dp_size begin, int64_t step) {
    const dp_ramp from = dp_ramp_of(x);
    if (from.step == 0 || from.axis != axis) {
        return from;
    }
    return dp_is_fixed(begin) && begin.factor >= 0
               ? make_ramp((double)from.start + (double)begin.factor * (double)from.step,
                           (double)from.step * (double)step, axis)
               : none;
}

/* Each part must go on where the one before it ended. */
dp_ramp dp_joined_ramp(dp_term *const *parts, int32_t count, int32_t axis) {
    int64_t step = 0;
    for (int32_t i = 0; i < count && step == 0; i++) {
        step = dp_ramp_of(parts[i]).step;
    }
    double next = (double)dp_ramp_of(parts[0]).start;
    for (int32_t i = 0; i < count; i++) {
        const dp_ramp own = dp_ramp_of(parts[i]);
        const dp_size size = parts[i]->dims.sizes[axis];
        bool keeps_step = own.step == step || dp_size_is(size, 1);
        if (!own.holds || (double)own.start != next || !keeps_step ||
            (own.step != 0 && own.axis != axis)) {
            return none;
        }
        next += dp_is_fixed(size) || step == 0 ? (double)size.factor * (double)step : NAN;
    }
    return make_ramp((double)dp_ramp_of(parts[0]).start, (double)step, axis);
}

dp_ramp dp_converted_ramp(const dp_term *x, dp_element element) {
    const dp_ramp from = dp_ramp_of(x);
    if (element == DP_TRUTH) {
        return dp_is_uniform(from) ? make_ramp(from.start != 0, 0, 0) : none;
    }
    return element == DP_WHOLE ? from : none;
}

static bool compare_with_zero(dp_combination how, double number) {
    return number == 0  ? how == DP_EQUAL || how == DP_AT_MOST || how == DP_AT_LEAST
           : number < 0 ? how == DP_UNEQUAL || how == DP_LESS || how == DP_AT_MOST
                        : how == DP_UNEQUAL || how == DP_GREATER || how == DP_AT_LEAST;
}

/* An order holds throughout if it does at both ends. */
static dp_ramp compared(dp_combination how, dp_ramp difference, const dp_dims *dims) {
    double first = (double)difference.start;
    double last = first;
    if (difference.step != 0) {
        const dp_size size = dims->sizes[difference.axis];
        last += (double)difference.step * (dp_is_fixed(size) ? (double)size.factor - 1 : INFINITY);
    }
    bool is_decided = compare_with_zero(how, first) == compare_with_zero(how, last) &&
                      (difference.step == 0 || (how != DP_EQUAL && how != DP_UNEQUAL));
    return difference.holds && is_decided ? make_ramp(compare_with_zero(how, first), 0, 0) : none;
}

dp_ramp dp_combined_ramp(dp_combination how, const dp_term *a, const dp_term *b,
                         const dp_dims *dims) {
    const dp_ramp x = dp_broadcast_ramp(a, dims);
    const dp_ramp y = dp_broadcast_ramp(b, dims);
    bool both_move = x.step != 0 && y.step != 0;
    if (!x.holds || !y.holds || (both_move && x.axis != y.axis)) {
        return none;
    }
    int32_t axis = x.step != 0 ? x.axis : y.axis;
    if (how == DP_ADD) {
        return make_ramp((double)(x.start + y.start), (double)(x.step + y.step), axis);
    }
    if (how == DP_MULTIPLY && !both_move) {
        return make_ramp((double)(x.start * y.start), (double)(x.step * y.start + y.step * x.start),
                         axis);
    }
    const dp_ramp difference =
        make_ramp((double)(x.start - y.start), (double)(x.step - y.step), axis);
    if (dp_compares(how)) {
        return compared(how, difference, dims);
    }
    return how == DP_SUBTRACT ? difference : none;
}
