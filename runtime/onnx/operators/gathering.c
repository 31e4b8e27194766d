/* Operators that pick elements by their indices. */
#include "runtime/onnx/operator.h"
#include "runtime/onnx/origins.h"

/* Appends the sizes from `begin` to before `end`. */
static void append(dp_visit *visit, dp_dims *to, const dp_dims *from, int32_t begin, int32_t end) {
    for (int32_t i = begin; i < end; i++) {
        if (DP_NEED(visit, to->rank < DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
            to->sizes[to->rank++] = from->sizes[i];
        }
    }
}

static dp_term *pick_one(dp_visit *visit, dp_term *x, int32_t axis, dp_size index,
                         const dp_dims *dims) {
    if (!dp_is_fixed(index)) {
        dp_term *one = dp_slice_term(visit, x, axis, index, dp_plus(visit, index, dp_fixed(1)), 1);
        return dp_reshape_term(visit, one, dims);
    }
    const dp_frame frame = dp_frame_of(visit, x, 1U << axis);
    return dp_visit_ok(visit)
               ? dp_result(visit, x->element, dims,
                           dp_select(visit->module, frame.value, axis + frame.shift, index.factor),
                           x)
               : NULL;
}

/* As in PyTorch, a negative index is an error here: it is more likely a mistake than a token. */
static dp_term *look_up(dp_visit *visit, dp_term *table, dp_term *indices, const dp_dims *dims) {
    dp_value entries = dp_value_of(visit, table);
    dp_value wanted = dp_value_of(visit, indices);
    return dp_visit_ok(visit)
               ? dp_result(visit, DP_REAL, dims,
                           dp_embedding_using(visit->module, wanted, entries, NULL), indices)
               : NULL;
}

/* The first axis is the rows laid end to end, and each index starts from its own row's. */
static dp_term *gather_within_rows(dp_visit *visit, dp_term *x, dp_term *indices,
                                   const dp_dims *dims) {
    const dp_size batch = dp_symbol(DP_BATCH_SYMBOL);
    const dp_size count = dp_over(dp_span(&indices->dims, 0, indices->dims.rank), batch);
    x = dp_reshape_term(visit, x,
                        DP_DIMS(batch, indices->row_step, dp_span(&x->dims, 1, x->dims.rank)));
    indices = dp_reshape_term(visit, indices, DP_DIMS(batch, count, dp_fixed(1)));
    visit->used_row_numbers = true;
    return dp_reshape_term(visit, dp_take_term(visit, x, indices, 1), dims);
}

/* One entry serves all places, as with BERT's token types when none are given. */
static dp_term *look_up_once(dp_visit *visit, dp_term *table, int64_t index, const dp_dims *dims) {
    dp_term *one = dp_known_whole(visit, dp_fixed(index));
    one = one != NULL ? look_up(visit, table, one, DP_DIMS(table->dims.sizes[1])) : NULL;
    return dp_expand_term(visit, one, dims);
}

static dp_term *gather(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *indices = visit->inputs[1];
    int32_t axis = dp_axis(visit, dp_integer_attribute(visit->node, "axis", 0), x->dims.rank);
    dp_dims dims = {0};
    append(visit, &dims, &x->dims, 0, axis);
    append(visit, &dims, &indices->dims, 0, indices->dims.rank);
    append(visit, &dims, &x->dims, axis + 1, x->dims.rank);
    if (!DP_NEED(visit, indices->element == DP_WHOLE, "indices of this type")) {
        return NULL;
    }
    if (axis == 0 && indices->numbering == DP_ROW_OFFSETS && x->numbering == DP_NO_ROW_NUMBERS &&
        dp_sizes_equal(x->dims.sizes[0], dp_times(dp_symbol(DP_BATCH_SYMBOL), indices->row_step))) {
        return gather_within_rows(visit, x, indices, &dims);
    }
    if (dp_is_known(indices) && dp_fixed_count(&indices->dims) == 1 && !dp_is_known(x)) {
        return pick_one(visit, x, axis, indices->numbers[0].whole, &dims);
    }
    if (x->element == DP_REAL && !x->has_rows && x->dims.rank == 2 && axis == 0 &&
        !dp_is_known(indices)) {
        const dp_ramp ramp = dp_ramp_of(indices);
        bool keeps_rows =
            dp_batch_axis(&dims) >= 0 ? dp_size_is(indices->outer, 1) : !indices->has_rows;
        return dp_is_uniform(ramp) && keeps_rows ? look_up_once(visit, x, ramp.start, &dims)
                                                 : look_up(visit, x, indices, &dims);
    }
    dp_term *list =
        dp_reshape_term(visit, indices, DP_DIMS(dp_span(&indices->dims, 0, indices->dims.rank)));
    list = dp_wrap_indices(visit, list, x->dims.sizes[axis]);
    return dp_reshape_term(visit, dp_take_listed(visit, x, list, axis), &dims);
}

static dp_term *gather_elements(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *indices = visit->inputs[1];
    int32_t rank = x->dims.rank;
    int32_t axis = dp_axis(visit, dp_integer_attribute(visit->node, "axis", 0), rank);
    if (!DP_NEED(visit, indices->dims.rank == rank, "indices of another rank than the data")) {
        return NULL;
    }
    dp_term *wrapped = dp_wrap_indices(visit, indices, x->dims.sizes[axis]);
    for (int32_t i = 0; i < rank; i++) {
        x = i != axis ? dp_slice_term(visit, x, i, dp_fixed(0), indices->dims.sizes[i], 1) : x;
    }
    return dp_take_term(visit, x, wrapped, axis);
}

/* One entry of each tuple. Exporters join the entries just before, and more is known of each. */
static dp_term *entry_of(dp_visit *visit, dp_term *tuples, int32_t index) {
    int32_t last = tuples->dims.rank - 1;
    dp_dims dims = tuples->dims;
    dims.sizes[last] = dp_fixed(1);
    int64_t entries = tuples->dims.sizes[last].factor;
    bool is_joined = entries > 1 && entries <= DP_MAX_SOURCES;
    for (int32_t i = 0; is_joined && i < entries; i++) {
        const dp_term *part = dp_source(tuples, "Concat", i);
        is_joined = part != NULL && dp_dims_equal(&part->dims, &dims);
    }
    return is_joined && tuples->sources[index]->numbering == DP_NO_ROW_NUMBERS
               ? tuples->sources[index]
               : dp_slice_term(visit, tuples, last, dp_fixed(index), dp_fixed(index + 1), 1);
}

/* Turns entries `first` to before `end` of each tuple into one index into those axes of the data,
 * flattened. The indices get the shape `dims`. */
static dp_term *flat_indices(dp_visit *visit, dp_term *tuples, const dp_size *sizes, int32_t first,
                             int32_t end, const dp_dims *dims) {
    dp_term *flat = NULL;
    for (int32_t i = first; i < end; i++) {
        dp_term *entry = dp_reshape_term(visit, entry_of(visit, tuples, i), dims);
        entry = dp_wrap_indices(visit, entry, sizes[i]);
        if (flat != NULL) {
            flat = dp_combine(visit, DP_MULTIPLY, flat, dp_known_whole(visit, sizes[i]));
            entry = dp_combine(visit, DP_ADD, flat, entry);
        }
        flat = entry;
    }
    return flat;
}

static dp_term *gather_nd(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *indices = visit->inputs[1];
    int32_t last = indices->dims.rank - 1;
    int64_t given = dp_integer_attribute(visit->node, "batch_dims", 0);
    if (!DP_NEED(visit,
                 given >= 0 && given <= last && dp_is_fixed(indices->dims.sizes[last]) &&
                     indices->dims.sizes[last].factor > 0 &&
                     given + indices->dims.sizes[last].factor <= x->dims.rank,
                 "indices of shape %s into %s", dp_dims_label(&indices->dims).text,
                 dp_dims_label(&x->dims).text)) {
        return NULL;
    }
    int32_t shared = (int32_t)given;
    int32_t entries = (int32_t)indices->dims.sizes[last].factor;
    int32_t end = shared + entries;
    dp_dims dims = {0};
    append(visit, &dims, &indices->dims, 0, last);
    append(visit, &dims, &x->dims, end, x->dims.rank);

    /* An entry that names the row itself, or the only one, makes the first axis a shared one. */
    bool names_own_row = indices->numbering == DP_ROW_NUMBERS_FIRST &&
                         x->numbering == DP_NO_ROW_NUMBERS &&
                         dp_sizes_equal(x->dims.sizes[0], dp_symbol(DP_BATCH_SYMBOL));
    int32_t skipped =
        shared == 0 && entries > 1 && (names_own_row || dp_size_is(x->dims.sizes[0], 1));
    visit->used_row_numbers = skipped && names_own_row;
    const dp_size groups = dp_span(&x->dims, 0, shared + skipped);
    const dp_size tuples = dp_over(dp_span(&indices->dims, 0, last), groups);
    dp_term *flat = flat_indices(visit, indices, x->dims.sizes + shared, skipped, entries,
                                 DP_DIMS(groups, tuples, dp_fixed(1)));
    dp_term *data = dp_reshape_term(visit, x,
                                    DP_DIMS(groups, dp_span(&x->dims, shared + skipped, end),
                                            dp_span(&x->dims, end, x->dims.rank)));
    return dp_reshape_term(visit, dp_take_term(visit, data, flat, 1), &dims);
}

static dp_term *triangle(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    int32_t rank = x->dims.rank;
    int64_t diagonal = dp_integer_input(visit, 1, 0);
    if (!DP_NEED(visit, rank >= 2, "fewer than two dimensions") ||
        !dp_keeps_rows_apart(visit, x, dp_axes_from(rank - 2, rank))) {
        return NULL;
    }
    dp_term *rows = dp_add_axes(visit, dp_count_up(visit, x->dims.sizes[rank - 2]), 0, 1);
    dp_term *columns = dp_count_up(visit, x->dims.sizes[rank - 1]);
    bool upper = dp_integer_attribute(visit->node, "upper", 1) != 0;
    dp_term *kept = dp_combine(visit, upper ? DP_AT_LEAST : DP_AT_MOST, columns,
                               dp_combine_with(visit, DP_ADD, rows, diagonal));
    return dp_choose(visit, kept, x,
                     dp_convert(visit, dp_known_whole(visit, dp_fixed(0)), x->element));
}

const dp_operator dp_gathering_operators[] = {{"Gather", gather, 2, 2, "axis", 0},
                                              {"GatherElements", gather_elements, 2, 2, "axis", 0},
                                              {"GatherND", gather_nd, 2, 2, "batch_dims", 0},
                                              {"Trilu", triangle, 1, 2, "upper", 0},
                                              {0}};
