#include "runtime/onnx/indexing.h"

#include <dpar/dpar.h>
#include <inttypes.h>

static bool are_plainly_positive(const dp_term *indices) {
    const dp_ramp ramp = dp_ramp_of(indices);
    if (!dp_is_known(indices)) {
        return ramp.holds && ramp.start >= 0 && ramp.step >= 0;
    }
    bool are = true;
    for (int64_t i = 0; are && i < dp_fixed_count(&indices->dims); i++) {
        are = indices->numbers[i].whole.factor >= 0;
    }
    return are;
}

/* Arithmetic is in fp32, so indices into a longer axis than that can count stay as they are. */
dp_term *dp_wrap_indices(dp_visit *visit, dp_term *indices, dp_size size) {
    if (indices == NULL || !DP_NEED(visit, indices->element == DP_WHOLE, "indices of this type")) {
        return NULL;
    }
    if (dp_has_batch(size) || size.factor > 1 << 24 || are_plainly_positive(indices)) {
        return indices;
    }
    dp_term *negative = dp_combine_with(visit, DP_LESS, indices, 0);
    return dp_choose(visit, negative,
                     dp_combine(visit, DP_ADD, indices, dp_known_whole(visit, size)), indices);
}

static dp_term *take_known(dp_visit *visit, const dp_term *x, const dp_term *indices, int32_t axis,
                           const dp_dims *dims) {
    dp_term *result = dp_new_known(visit, x->element, dims);
    dp_dims source = *dims;
    int64_t size = x->dims.sizes[axis].factor;
    int64_t inner = dp_span(dims, axis + 1, dims->rank).factor;
    source.sizes[axis] = dp_fixed(size);
    for (int64_t i = 0; result != NULL && i < dp_fixed_count(dims); i++) {
        const dp_size index = dp_broadcast_number(indices, dims, i)->whole;
        if (!DP_NEED(visit, dp_is_fixed(index) && index.factor >= 0 && index.factor < size,
                     "an index is out of range for a size of %" PRId64, size)) {
            return NULL;
        }
        int64_t outer = i / inner / dims->sizes[axis].factor;
        result->numbers[i] =
            *dp_broadcast_number(x, &source, (outer * size + index.factor) * inner + i % inner);
    }
    return result;
}

/* Indices that count up take the axis's start. Where their number varies, each plan checks it. */
static bool takes_start(const dp_term *x, const dp_term *indices, int32_t axis,
                        const dp_dims *dims) {
    const dp_size size = x->dims.sizes[axis];
    const dp_size count = dims->sizes[axis];
    bool may_fit =
        dp_sizes_equal(count, size) ||
        (dp_is_fixed(size) &&
         (dp_is_fixed(count) ? count.factor < size.factor : count.factor == 1 && size.factor > 1));
    return may_fit && dp_counts_along(indices, dims, axis) && x->numbering == DP_NO_ROW_NUMBERS &&
           (x->has_rows || !indices->has_rows);
}

dp_term *dp_take_term(dp_visit *visit, dp_term *x, dp_term *indices, int32_t axis) {
    if (x == NULL || indices == NULL || !dp_keeps_rows_apart(visit, x, 1U << axis)) {
        return NULL;
    }
    dp_dims dims = x->dims;
    dims.sizes[axis] = indices->dims.sizes[axis];
    dims = dp_broadcast_dims(visit, &dims, &indices->dims);
    if (dp_is_known(x) && dp_is_known(indices) && dp_is_small(&dims)) {
        return take_known(visit, x, indices, axis, &dims);
    }
    const dp_term *like = dp_common_rows(visit, (dp_term *[]){x, indices}, 2);
    if (takes_start(x, indices, axis, &dims)) {
        dp_term *start = dp_slice_term(visit, x, axis, dp_fixed(0), dims.sizes[axis], 1);
        return dp_expand_term(visit, start, &dims);
    }
    int32_t wide = like != NULL && (axis == 0 || !dp_is_compact(&dims));
    dp_value source =
        dp_in_form(visit, x, dp_reals_of(visit, x), dims.rank + (wide && !x->has_rows), wide);
    dp_value taken = dp_in_form(visit, indices, dp_value_of(visit, indices),
                                dims.rank + (wide && !indices->has_rows), wide);
    return dp_visit_ok(visit)
               ? dp_result_of_reals(visit, x->element, &dims,
                                    dp_take_along(visit->module, source, taken, axis + wide), like)
               : NULL;
}

dp_term *dp_take_listed(dp_visit *visit, dp_term *x, dp_term *list, int32_t axis) {
    return x == NULL ? NULL
                     : dp_take_term(visit, x,
                                    dp_add_axes(visit, list, axis, x->dims.rank - axis - 1), axis);
}

static bool is_empty(const dp_term *part, int32_t axis) {
    return dp_size_is(part->dims.sizes[axis], 0);
}

static dp_term *join_known(dp_visit *visit, dp_term *const *parts, int32_t count, int32_t axis,
                           const dp_dims *dims) {
    dp_term *whole = dp_new_known(visit, parts[0]->element, dims);
    int64_t filled = 0;
    for (int64_t outer = 0; whole != NULL && filled < dp_fixed_count(dims); outer++) {
        for (int32_t i = 0; i < count; i++) {
            int64_t run = dp_span(&parts[i]->dims, axis, dims->rank).factor;
            for (int64_t j = 0; j < run; j++) {
                whole->numbers[filled++] = parts[i]->numbers[outer * run + j];
            }
        }
    }
    return whole;
}

/* dp_concat would round integers at bf16 precision, so each place chooses its part. */
static dp_term *join_integers(dp_visit *visit, dp_term *const *parts, int32_t count, int32_t axis,
                              const dp_dims *dims) {
    dp_term *places = dp_count_up(visit, dims->sizes[axis]);
    dp_term *whole = NULL;
    dp_size start = dp_fixed(0);
    for (int32_t i = 0; i < count; i++) {
        if (is_empty(parts[i], axis)) {
            continue;
        }
        const dp_size size = parts[i]->dims.sizes[axis];
        dp_term *own = dp_combine(visit, DP_SUBTRACT, places, dp_known_whole(visit, start));
        dp_term *part = parts[i];
        if (!dp_size_is(size, 1)) {
            dp_term *within = dp_combine_with(visit, DP_MAXIMUM, own, 0);
            if (i < count - 1) {
                within = dp_combine(visit, DP_MINIMUM, within,
                                    dp_known_whole(visit, dp_plus(visit, size, dp_fixed(-1))));
            }
            part = dp_take_listed(visit, part, within, axis);
        }
        dp_term *reached = dp_add_axes(visit, dp_combine_with(visit, DP_AT_LEAST, own, 0), 0,
                                       dims->rank - axis - 1);
        whole = whole == NULL ? part : dp_choose(visit, reached, part, whole);
        start = dp_plus(visit, start, size);
    }
    return dp_with_ramp(whole, dp_joined_ramp(parts, count, axis));
}

static dp_term *join_reals(dp_visit *visit, dp_term *const *parts, int32_t count, int32_t axis,
                           const dp_dims *dims) {
    const dp_term *like = dp_common_rows(visit, parts, count);
    int32_t wide = like != NULL && (axis == 0 || !dp_is_compact(dims));
    dp_value values[DP_MAX_OP_INPUTS];
    int32_t held = 0;
    for (int32_t i = 0; i < count && dp_visit_ok(visit); i++) {
        dp_term part = *parts[i];
        if (is_empty(&part, axis)) {
            continue;
        }
        if (held == DP_MAX_OP_INPUTS) {
            values[0] = dp_concat(visit->module, values, held, axis + wide);
            held = 1;
        }
        part.has_rows = like != NULL;
        dp_value value = dp_expanded(visit, parts[i], &part.dims, part.has_rows);
        values[held++] = dp_in_form(visit, &part, value, dims->rank, wide);
    }
    return dp_visit_ok(visit) ? dp_result(visit, parts[0]->element, dims,
                                          dp_concat(visit->module, values, held, axis + wide), like)
                              : NULL;
}

dp_term *dp_join_terms(dp_visit *visit, dp_term *const *parts, int32_t count, int32_t axis) {
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    dp_dims dims = parts[0]->dims;
    dp_size total = dp_fixed(0);
    dp_term *only = parts[0];
    int32_t filled = 0;
    bool are_known = true;
    bool are_same = true;
    for (int32_t i = 0; i < count; i++) {
        dims.sizes[axis] = parts[i]->dims.sizes[axis];
        if (!DP_NEED(
                visit, dp_dims_equal(&dims, &parts[i]->dims) && parts[i]->element == only->element,
                "%s and %s differ in type, or in another size than that of axis %d",
                dp_dims_label(&parts[0]->dims).text, dp_dims_label(&parts[i]->dims).text, axis)) {
            return NULL;
        }
        are_same &= parts[i] == parts[0];
        if (!is_empty(parts[i], axis)) {
            total = dp_plus(visit, total, dims.sizes[axis]);
            are_known &= dp_is_known(parts[i]);
            only = parts[i];
            filled++;
        }
    }
    dims.sizes[axis] = total;
    if (filled <= 1) {
        return only;
    }
    if (!dp_keeps_rows_apart(visit, only, 1U << axis) ||
        dp_new_term(visit, only->element, &dims) == NULL) {
        return NULL;
    }
    if (are_known && dp_is_small(&dims)) {
        return join_known(visit, parts, count, axis, &dims);
    }
    /* Rotary models double their angles so, and dp_concat would round them at bf16 precision. */
    if (are_same && dp_is_fixed(total) && dims.rank < DP_MAX_RANK - 1) {
        return dp_repeat_term(visit, only, axis, dp_fixed(count));
    }
    return (only->element == DP_WHOLE ? join_integers : join_reals)(visit, parts, count, axis,
                                                                    &dims);
}
