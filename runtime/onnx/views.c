#include "runtime/onnx/views.h"

#include "runtime/base/memory.h"

#include <dpar/views.h>

typedef struct strides {
    int64_t first;
    int64_t at[DP_MAX_RANK];
} strides;

/* Of a known term. An axis of size 1 has none, so that it broadcasts. */
static strides strides_of(const dp_term *x, int32_t rank) {
    strides dense = {0};
    int64_t stride = 1;
    for (int32_t i = x->dims.rank - 1; i >= 0; i--) {
        int64_t size = x->dims.sizes[i].factor;
        dense.at[rank - x->dims.rank + i] = size == 1 ? 0 : stride;
        stride *= size;
    }
    return dense;
}

static int64_t offset_of(const strides *map, const dp_dims *dims, int64_t index) {
    int64_t offset = map->first;
    for (int32_t i = dims->rank - 1; i >= 0; i--) {
        offset += index % dims->sizes[i].factor * map->at[i];
        index /= dims->sizes[i].factor;
    }
    return offset;
}

const dp_number *dp_broadcast_number(const dp_term *x, const dp_dims *dims, int64_t index) {
    const strides map = strides_of(x, dims->rank);
    return &x->numbers[offset_of(&map, dims, index)];
}

/* What holds for every element of `x` holds for those of a view. */
static dp_term *inherit(dp_term *view, const dp_term *x) {
    if (view != NULL) {
        view->is_zero = x->is_zero;
        view->row_step = x->row_step;
        view->numbering = x->numbering == DP_ROW_NUMBERS_FIRST ? DP_ROW_NUMBERS_LOST : x->numbering;
    }
    return view;
}

/* With no map, the elements keep their order. */
static dp_term *known_view(dp_visit *visit, const dp_term *x, const dp_dims *dims,
                           const strides *map) {
    dp_term *view = dp_new_known(visit, x->element, dims);
    for (int64_t i = 0; view != NULL && i < dp_fixed_count(dims); i++) {
        view->numbers[i] = x->numbers[map != NULL ? offset_of(map, dims, i) : i];
    }
    return inherit(view, x);
}

/* A row's elements keep their order for as long as the same number of elements come before the
 * batch, and the batch stays within one axis. */
static dp_size outer_after_reshape(const dp_term *x, const dp_dims *dims) {
    int32_t from = dp_batch_axis(&x->dims);
    int32_t to = dp_batch_axis(dims);
    if (from < 0 || to < 0) {
        return dp_fixed(1);
    }
    const dp_size before = dp_times(dp_span(&x->dims, 0, from), x->outer);
    const dp_size outer = dp_over(before, dp_span(dims, 0, to));
    return dp_over(dims->sizes[to], outer).is_unknown ? dp_unknown_size() : outer;
}

dp_term *dp_reshape_term(dp_visit *visit, dp_term *x, const dp_dims *dims) {
    if (x == NULL || dp_dims_equal(&x->dims, dims)) {
        return x;
    }
    const dp_size outer = outer_after_reshape(x, dims);
    if (!DP_NEED(visit,
                 dp_sizes_equal(dp_span(&x->dims, 0, x->dims.rank), dp_span(dims, 0, dims->rank)),
                 "the shapes %s and %s differ in their number of elements",
                 dp_dims_label(&x->dims).text, dp_dims_label(dims).text) ||
        !DP_NEED(visit, !outer.is_unknown, "reshaping %s to %s would mix rows",
                 dp_dims_label(&x->dims).text, dp_dims_label(dims).text)) {
        return NULL;
    }
    if (dp_is_known(x) && dp_is_small(dims)) {
        return known_view(visit, x, dims, NULL);
    }
    dp_term *view = dp_result(visit, x->element, dims, dp_value_of(visit, x), NULL);
    if (view != NULL) {
        view->outer = outer;
    }
    return dp_with_ramp(inherit(view, x), dp_reshaped_ramp(x, dims));
}

dp_term *dp_add_axes(dp_visit *visit, dp_term *x, int32_t before, int32_t after) {
    if (x == NULL || !DP_NEED(visit, before + x->dims.rank + after <= DP_MAX_RANK,
                              "more than %d dimensions", DP_MAX_RANK)) {
        return NULL;
    }
    dp_dims dims = {.rank = before + x->dims.rank + after};
    for (int32_t i = 0; i < dims.rank; i++) {
        bool is_new = i < before || i >= before + x->dims.rank;
        dims.sizes[i] = is_new ? dp_fixed(1) : x->dims.sizes[i - before];
    }
    return dp_reshape_term(visit, x, &dims);
}

dp_term *dp_permute_term(dp_visit *visit, dp_term *x, const int32_t *order) {
    if (x == NULL || !dp_visit_ok(visit)) {
        return NULL;
    }
    dp_dims dims = x->dims;
    bool moves = false;
    bool reorders = false; /* moving axes of size 1 in a row leaves the elements where they are */
    for (int32_t i = 0, latest = -1; i < dims.rank; i++) {
        dims.sizes[i] = x->dims.sizes[order[i]];
        moves |= order[i] != i;
        if (!dp_size_is(dp_in_one_row(dims.sizes[i]), 1)) {
            reorders |= order[i] < latest;
            latest = order[i];
        }
    }
    if (!moves) {
        return x;
    }
    if (dp_is_known(x)) {
        const strides dense = strides_of(x, dims.rank);
        strides map = {0};
        for (int32_t i = 0; i < dims.rank; i++) {
            map.at[i] = dense.at[order[i]];
        }
        return known_view(visit, x, &dims, &map);
    }
    dp_value value = dp_value_of(visit, x);
    if (reorders) {
        int32_t wide = x->has_rows && (order[0] != 0 || !dp_is_compact(&dims));
        int32_t shifted[DP_MAX_RANK + 1] = {0};
        for (int32_t i = 0; i < dims.rank; i++) {
            shifted[wide + i] = wide + order[i];
        }
        value = dp_in_form(visit, x, value, dims.rank, wide);
        value = dp_permute(visit->module, value, shifted, dims.rank + wide);
    }
    return dp_with_ramp(inherit(dp_result(visit, x->element, &dims, value, x), x),
                        dp_permuted_ramp(x, order));
}

dp_term *dp_swap_axes(dp_visit *visit, dp_term *x, int32_t first, int32_t second) {
    int32_t order[DP_MAX_RANK];
    for (int32_t i = 0; i < DP_MAX_RANK; i++) {
        order[i] = i;
    }
    order[first] = second;
    order[second] = first;
    return dp_permute_term(visit, x, order);
}

static int64_t bound_within(int64_t bound, int64_t size) {
    return bound < 0 ? dp_max(bound + size, 0) : dp_min(bound, size);
}

static dp_term *slice_value(dp_visit *visit, dp_term *x, int32_t axis, dp_size begin, dp_size end,
                            int64_t step) {
    const dp_frame frame = dp_frame_of(visit, x, 1U << axis);
    int64_t first = dp_length_of(visit, begin);
    int64_t last = dp_length_of(visit, end);
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    dp_value value = dp_slice(visit->module, frame.value, axis + frame.shift, first, last, step);
    dp_dims dims = x->dims;
    dims.sizes[axis] =
        dp_size_of(visit, dp_value_shape(visit->module, value).dims[axis + frame.shift]);
    return dp_with_ramp(inherit(dp_result(visit, x->element, &dims, value, x), x),
                        dp_sliced_ramp(x, axis, begin, step));
}

/* A builder takes numbers far below zero for lengths, and exporters write them for the start. */
static dp_size tamed(dp_size bound) {
    if (dp_is_fixed(bound) && (bound.factor <= INT32_MIN || bound.factor >= INT32_MAX)) {
        return dp_fixed(bound.factor < 0 ? 0 : INT64_MAX);
    }
    return bound;
}

dp_term *dp_slice_term(dp_visit *visit, dp_term *x, int32_t axis, dp_size begin, dp_size end,
                       int64_t step) {
    if (x == NULL || !dp_visit_ok(visit)) {
        return NULL;
    }
    const dp_size size = x->dims.sizes[axis];
    bool is_fixed = dp_is_fixed(size) && dp_is_fixed(begin) && dp_is_fixed(end);
    begin = is_fixed ? dp_fixed(bound_within(begin.factor, size.factor)) : tamed(begin);
    end = is_fixed ? dp_fixed(bound_within(end.factor, size.factor)) : tamed(end);
    if (dp_size_is(begin, 0) && step == 1 &&
        (dp_sizes_equal(end, size) || dp_size_is(end, INT64_MAX))) {
        return x;
    }
    if (!is_fixed) {
        return slice_value(visit, x, axis, begin, end, step);
    }
    dp_dims dims = x->dims;
    int64_t count = end.factor > begin.factor ? 1 + (end.factor - begin.factor - 1) / step : 0;
    dims.sizes[axis] = dp_fixed(count);
    if (dp_is_known(x)) {
        strides map = strides_of(x, dims.rank);
        map.first = begin.factor * map.at[axis];
        map.at[axis] *= dp_min(step, size.factor);
        return known_view(visit, x, &dims, &map);
    }
    return count > 0 ? slice_value(visit, x, axis, begin, end, step)
                     : dp_new_term(visit, x->element, &dims);
}

dp_term *dp_expand_term(dp_visit *visit, dp_term *x, const dp_dims *dims) {
    if (x == NULL) {
        return NULL;
    }
    const dp_dims whole = dp_broadcast_dims(visit, &x->dims, dims);
    if (dp_dims_equal(&whole, &x->dims)) {
        return x;
    }
    dp_term *bare = dp_new_term(visit, x->element, &whole); /* which checks the shape */
    if (bare == NULL || (!dp_is_known(x) && dp_size_is(dp_span(&whole, 0, whole.rank), 0))) {
        return bare;
    }
    if (dp_is_known(x) && dp_is_small(&whole)) {
        const strides map = strides_of(x, whole.rank);
        return known_view(visit, x, &whole, &map);
    }
    dp_value value = dp_expanded(visit, x, &whole, false);
    return dp_with_ramp(inherit(dp_result(visit, x->element, &whole, value, x), x),
                        dp_broadcast_ramp(x, &whole));
}

dp_term *dp_repeat_term(dp_visit *visit, dp_term *x, int32_t axis, dp_size times) {
    dp_dims dims = x->dims;
    dims.sizes[axis] = dp_times(dims.sizes[axis], times);
    if (dp_size_is(times, 1) || dp_size_is(x->dims.sizes[axis], 1)) {
        return dp_expand_term(visit, x, &dims);
    }
    if (!dp_keeps_rows_apart(visit, x, 1U << axis) ||
        !DP_NEED(visit, dims.rank < DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
        return NULL;
    }
    dp_dims apart = {.rank = dims.rank + 1};
    for (int32_t i = 0; i < apart.rank; i++) {
        apart.sizes[i] = i == axis ? dp_fixed(1) : x->dims.sizes[i - (i > axis)];
    }
    x = dp_reshape_term(visit, x, &apart);
    apart.sizes[axis] = times;
    return dp_reshape_term(visit, dp_expand_term(visit, x, &apart), &dims);
}
