#include "runtime/onnx/rows.h"

#include "runtime/base/memory.h"

#include <dpar/layers.h>
#include <dpar/math.h>
#include <dpar/views.h>

bool dp_is_compact(const dp_dims *dims) {
    return dims->rank > 0 && dp_size_is(dp_in_one_row(dims->sizes[0]), 1);
}

/* Of one row, or of a value that has none. */
static dp_shape shape_of(dp_visit *visit, const dp_dims *dims, int32_t first, int32_t rank) {
    dp_shape shape = {0};
    if (!DP_NEED(visit, rank - first <= DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
        return shape;
    }
    for (int32_t i = dims->rank - rank + first; i < dims->rank; i++) {
        shape.dims[shape.rank++] = i < 0 ? 1 : dp_length_of(visit, dp_in_one_row(dims->sizes[i]));
    }
    return shape;
}

static dp_value reshaped(dp_visit *visit, dp_value value, dp_shape shape) {
    if (!dp_visit_ok(visit)) {
        return dp_no_value();
    }
    const dp_shape old = dp_value_shape(visit->module, value);
    int64_t first = dp_shape_has_rows(old);
    bool same = old.rank == shape.rank + first;
    for (int64_t i = 0; same && i < shape.rank; i++) {
        same = old.dims[first + i] == shape.dims[i];
    }
    return same ? value : dp_reshape(visit->module, value, shape);
}

static int64_t whole_at(dp_visit *visit, const dp_term *term, int64_t index) {
    if (term->stored != NULL) {
        return dp_stored_whole(term->stored, index);
    }
    (void)DP_NEED(visit, dp_is_fixed(term->numbers[index].whole),
                  "the batch's size, or a list of sizes that vary, is used as data");
    return term->numbers[index].whole.factor;
}

static float real_at(dp_visit *visit, const dp_term *term, int64_t index) {
    if (term->element != DP_REAL) {
        return (float)whole_at(visit, term, index);
    }
    return (float)(term->stored != NULL ? dp_stored_real(term->stored, index)
                                        : term->numbers[index].real);
}

static dp_value add_integers(dp_visit *visit, const dp_term *term, dp_shape shape,
                             int64_t *values) {
    int64_t count = dp_shape_elements(shape);
    for (int64_t i = 0; i < count; i++) {
        values[i] = whole_at(visit, term, i);
    }
    return dp_integer_constant(visit->module, shape, values, count);
}

static dp_value add_reals(dp_visit *visit, const dp_term *term, dp_shape shape, float *values) {
    int64_t count = dp_shape_elements(shape);
    for (int64_t i = 0; i < count; i++) {
        values[i] = real_at(visit, term, i);
    }
    if (!term->is_parameter) {
        return shape.rank == 0 ? dp_scalar(visit->module, values[0])
                               : dp_constant(visit->module, shape, values, count);
    }
    const char *name = term->stored->name;
    dp_value parameter = dp_parameter(
        visit->module, name, shape,
        DP_PARAMETER_OPTIONS(.kind = term->is_buffer ? DP_PARAMETER_BUFFER : DP_PARAMETER_WEIGHT));
    if (dp_visit_ok(visit)) {
        dp_visit_keep(visit, dp_set_parameter(visit->module, name, values, count));
    }
    return parameter;
}

static bool is_one_length(const dp_term *term) {
    return term->numbers != NULL && term->element == DP_WHOLE && dp_fixed_count(&term->dims) == 1 &&
           !dp_is_fixed(term->numbers[0].whole) && !dp_has_batch(term->numbers[0].whole);
}

/* A length is one more than its last position. */
static dp_value length_as_value(dp_visit *visit, dp_size size, dp_shape shape) {
    dp_module *module = visit->module;
    dp_value last = dp_cast(module, dp_positions(module, dp_length_of(visit, size)), DP_F32);
    last = dp_reduce_max(module, last, (int32_t[]){0}, 1, DP_KEEP_DIMENSIONS);
    return reshaped(visit, dp_cast(module, dp_add(module, last, dp_scalar(module, 1)), DP_I64),
                    shape);
}

dp_value dp_value_of(dp_visit *visit, dp_term *term) {
    if (!DP_NEED(visit, !dp_size_is(dp_span(&term->dims, 0, term->dims.rank), 0),
                 "a tensor with no elements")) {
        return dp_no_value();
    }
    if (term->value.id != 0) {
        return term->value;
    }
    const dp_shape shape = shape_of(visit, &term->dims, 0, term->dims.rank);
    if (is_one_length(term)) {
        return length_as_value(visit, term->numbers[0].whole, shape);
    }
    bool is_whole = term->element == DP_WHOLE;
    void *values =
        dp_allocate((size_t)dp_shape_elements(shape), dp_dtype_size(is_whole ? DP_I64 : DP_F32));
    if (values == NULL) {
        dp_visit_keep(visit, DP_ERROR_OUT_OF_MEMORY);
        return dp_no_value();
    }
    dp_value value =
        is_whole ? add_integers(visit, term, shape, values) : add_reals(visit, term, shape, values);
    free(values);
    if (dp_visit_ok(visit)) {
        term->value = value;
    }
    return value;
}

dp_value dp_reals_of(dp_visit *visit, dp_term *term) {
    dp_value value = dp_value_of(visit, term);
    return term->element == DP_WHOLE ? dp_cast(visit->module, value, DP_F32) : value;
}

dp_value dp_buffer_of(dp_visit *visit, dp_term *term) {
    term->is_buffer = true;
    return dp_value_of(visit, term);
}

dp_value dp_in_form(dp_visit *visit, const dp_term *term, dp_value value, int32_t rank, bool wide) {
    return reshaped(visit, value, shape_of(visit, &term->dims, term->has_rows && !wide, rank));
}

bool dp_keeps_rows_apart(dp_visit *visit, const dp_term *term, uint32_t axes) {
    int32_t axis = dp_batch_axis(&term->dims);
    return DP_NEED(visit, axis < 0 || (axes >> axis & 1) == 0,
                   "it works along axis %d of %s, which would mix rows, and a replica sees only "
                   "its own",
                   axis, dp_dims_label(&term->dims).text);
}

dp_frame dp_frame_of(dp_visit *visit, dp_term *term, uint32_t axes) {
    if (!dp_keeps_rows_apart(visit, term, axes)) {
        return (dp_frame){{0}, 0};
    }
    bool wide = term->has_rows && (!dp_is_compact(&term->dims) || (axes & 1) != 0);
    return (dp_frame){dp_in_form(visit, term, dp_value_of(visit, term), term->dims.rank, wide),
                      wide};
}

dp_frame dp_frame_of_reals(dp_visit *visit, dp_term *term, uint32_t axes) {
    dp_frame frame = dp_frame_of(visit, term, axes);
    if (term->element == DP_WHOLE && dp_visit_ok(visit)) {
        frame.value = dp_cast(visit->module, frame.value, DP_F32);
    }
    return frame;
}

dp_value dp_images_of(dp_visit *visit, dp_term *term, bool spatial) {
    return DP_NEED(visit, term->element == DP_REAL, "the input is not floating-point") &&
                   DP_NEED(visit,
                           term->has_rows && term->dims.rank >= 2 + spatial &&
                               dp_is_compact(&term->dims) && dp_batch_axis(&term->dims) <= 0,
                           "the input's shape is %s, but must be [batch, channels, ...]",
                           dp_dims_label(&term->dims).text)
               ? dp_value_of(visit, term)
               : dp_no_value();
}

dp_term *dp_result(dp_visit *visit, dp_element element, const dp_dims *dims, dp_value value,
                   const dp_term *like) {
    dp_term *term = dp_new_term(visit, element, dims);
    if (term == NULL) {
        return NULL;
    }
    term->has_rows = dp_shape_has_rows(dp_value_shape(visit->module, value));
    term->outer = like != NULL ? like->outer : term->outer;
    term->value = dp_in_form(visit, term, value, dims->rank, !dp_is_compact(dims));
    return dp_visit_ok(visit) ? term : NULL;
}

dp_term *dp_result_of_reals(dp_visit *visit, dp_element element, const dp_dims *dims,
                            dp_value value, const dp_term *like) {
    bool casts = element == DP_WHOLE && dp_visit_ok(visit);
    return dp_result(visit, element, dims, casts ? dp_cast(visit->module, value, DP_I64) : value,
                     like);
}

dp_term *dp_images_result(dp_visit *visit, dp_value value, const dp_term *like) {
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    const dp_shape shape = dp_value_shape(visit->module, value);
    dp_dims dims = {(int32_t)shape.rank, {like->dims.sizes[0]}};
    for (int32_t i = 1; i < dims.rank; i++) {
        dims.sizes[i] = dp_size_of(visit, shape.dims[i]);
    }
    return dp_result(visit, DP_REAL, &dims, value, like);
}

dp_dims dp_broadcast_dims(dp_visit *visit, const dp_dims *a, const dp_dims *b) {
    dp_dims whole = a->rank >= b->rank ? *a : *b;
    const dp_dims *part = a->rank >= b->rank ? b : a;
    for (int32_t i = 0; i < part->rank; i++) {
        dp_size *size = &whole.sizes[whole.rank - part->rank + i];
        if (dp_size_is(*size, 1)) {
            *size = part->sizes[i];
        } else if (!dp_size_is(part->sizes[i], 1) && !dp_sizes_equal(*size, part->sizes[i])) {
            dp_refuse(visit, "the shapes %s and %s do not broadcast", dp_dims_label(a).text,
                      dp_dims_label(b).text);
        }
    }
    return whole;
}

const dp_term *dp_common_rows(dp_visit *visit, dp_term *const *terms, int32_t count) {
    const dp_term *found = NULL;
    for (int32_t i = 0; i < count; i++) {
        if (terms[i] != NULL && terms[i]->has_rows) {
            (void)DP_NEED(visit, found == NULL || dp_sizes_equal(found->outer, terms[i]->outer),
                          "its inputs fold the batch in different ways, which would mix rows");
            found = terms[i];
        }
    }
    return found;
}

static dp_value align(dp_visit *visit, const dp_term *term, dp_value value, const dp_dims *dims) {
    return term->has_rows ? dp_in_form(visit, term, value, dims->rank, !dp_is_compact(dims))
                          : value;
}

dp_value dp_aligned(dp_visit *visit, dp_term *term, const dp_dims *dims) {
    return align(visit, term, dp_reals_of(visit, term), dims);
}

dp_value dp_expanded(dp_visit *visit, dp_term *term, const dp_dims *dims, bool with_rows) {
    dp_value value = align(visit, term, dp_value_of(visit, term), dims);
    with_rows |= term->has_rows || dp_batch_axis(dims) >= 0;
    const dp_shape row = shape_of(visit, dims, with_rows && dp_is_compact(dims), dims->rank);
    dp_shape whole = {with_rows, {with_rows ? DP_BATCH : 0}};
    if (!DP_NEED(visit, whole.rank + row.rank <= DP_MAX_RANK, "more than %d dimensions",
                 DP_MAX_RANK)) {
        return dp_no_value();
    }
    for (int64_t i = 0; i < row.rank; i++) {
        whole.dims[whole.rank++] = row.dims[i];
    }
    return dp_expand(visit->module, value, whole);
}
