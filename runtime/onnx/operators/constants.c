/* Tensors that are made from attributes and shapes. */
#include "runtime/base/memory.h"
#include "runtime/onnx/operator.h"

#include <math.h>

static dp_term *listed(dp_visit *visit, const Onnx__AttributeProto *list) {
    bool are_reals = list->n_floats > 0;
    int64_t count = (int64_t)(are_reals ? list->n_floats : list->n_ints);
    if (!DP_NEED(visit, count <= DP_MAX_KNOWN, "a list of more than %d numbers", DP_MAX_KNOWN)) {
        return NULL;
    }
    dp_term *term = dp_new_known(visit, are_reals ? DP_REAL : DP_WHOLE, DP_DIMS(dp_fixed(count)));
    for (int64_t i = 0; term != NULL && i < count; i++) {
        term->numbers[i] = are_reals ? (dp_number){.real = list->floats[i]}
                                     : (dp_number){.whole = dp_fixed(list->ints[i])};
    }
    return term;
}

static dp_term *constant(dp_visit *visit) {
    const Onnx__NodeProto *node = visit->node;
    if (!DP_NEED(visit, node->n_attribute == 1, "other than one attribute")) {
        return NULL;
    }
    const Onnx__AttributeProto *value = node->attribute[0];
    if (value->t != NULL) {
        return dp_stored_term(visit, value->t, false);
    }
    if (dp_attribute(node, "value_float") != NULL) {
        return dp_known_real(visit, value->f);
    }
    return dp_attribute(node, "value_int") != NULL ? dp_known_whole(visit, dp_fixed(value->i))
                                                   : listed(visit, value);
}

static dp_term *constant_of_shape(dp_visit *visit) {
    const Onnx__AttributeProto *value = dp_attribute(visit->node, "value");
    const dp_dims dims = dp_dims_input(visit, 0);
    dp_term *fill = value != NULL && value->t != NULL ? dp_stored_term(visit, value->t, false)
                                                      : dp_known_real(visit, 0);
    return dp_expand_term(visit, dp_reshape_term(visit, fill, &(dp_dims){0}), &dims);
}

static int32_t axis_within(int64_t axis, int32_t rank) {
    return (int32_t)(axis < 0 ? dp_max(axis + rank, 0) : dp_min(axis, rank));
}

static dp_term *shape(dp_visit *visit) {
    const dp_dims *dims = &visit->inputs[0]->dims;
    int32_t start = axis_within(dp_integer_attribute(visit->node, "start", 0), dims->rank);
    int32_t end = axis_within(dp_integer_attribute(visit->node, "end", dims->rank), dims->rank);
    dp_term *sizes = dp_new_known(visit, DP_WHOLE, DP_DIMS(dp_fixed(dp_max(end - start, 0))));
    for (int32_t i = start; sizes != NULL && i < end; i++) {
        sizes->numbers[i - start].whole = dims->sizes[i];
    }
    visit->used_row_numbers = true;
    return sizes;
}

static dp_term *size(dp_visit *visit) {
    const dp_dims *dims = &visit->inputs[0]->dims;
    visit->used_row_numbers = true;
    return dp_known_whole(visit, dp_span(dims, 0, dims->rank));
}

static dp_size range_count(dp_visit *visit, dp_element element, const dp_number *bounds) {
    const dp_size span = dp_fold(visit, DP_SUBTRACT, DP_WHOLE, bounds[1], bounds[0]).whole;
    if (element == DP_WHOLE && !(dp_is_fixed(span) && dp_is_fixed(bounds[2].whole))) {
        return dp_over(span, bounds[2].whole);
    }
    double steps = element == DP_REAL ? (bounds[1].real - bounds[0].real) / bounds[2].real
                                      : (double)span.factor / (double)bounds[2].whole.factor;
    return steps < 0x1p62 ? dp_fixed((int64_t)fmax(ceil(steps), 0)) : dp_unknown_size();
}

static dp_term *row_numbers(dp_visit *visit, const dp_number *bounds) {
    const dp_size batch = dp_symbol(DP_BATCH_SYMBOL);
    if (!DP_NEED(visit,
                 dp_sizes_equal(bounds[1].whole, batch) && dp_size_is(bounds[0].whole, 0) &&
                     dp_size_is(bounds[2].whole, 1),
                 "a range that depends on the batch's size, other than the rows' numbers")) {
        return NULL;
    }
    dp_term *numbers = dp_expand_term(visit, dp_known_whole(visit, dp_fixed(0)), DP_DIMS(batch));
    if (numbers != NULL) {
        numbers->is_zero = false;
        numbers->numbering = DP_ROW_NUMBERS;
    }
    return numbers;
}

static dp_term *range(dp_visit *visit) {
    dp_element element = visit->inputs[0]->element == DP_REAL ? DP_REAL : DP_WHOLE;
    dp_number bounds[3];
    for (int32_t i = 0; i < 3; i++) {
        int32_t count = 0;
        const dp_number *numbers = dp_numbers_input(visit, i, element, &count);
        if (!DP_NEED(visit, count == 1, "input %d must be one number", i)) {
            return NULL;
        }
        bounds[i] = numbers[0];
    }
    const dp_size count = range_count(visit, element, bounds);
    if (dp_has_batch(count)) {
        return row_numbers(visit, bounds);
    }
    dp_term *steps = dp_convert(visit, dp_count_up(visit, count), element);
    return dp_combine(visit, DP_ADD, dp_combine(visit, DP_MULTIPLY, steps, visit->inputs[2]),
                      visit->inputs[0]);
}

const dp_operator dp_constant_operators[] = {
    {"Constant", constant, 0, 0, "value value_float value_floats value_int value_ints", 0},
    {"ConstantOfShape", constant_of_shape, 1, 1, "value", 0},
    {"Range", range, 3, 3, "", 0},
    {"Shape", shape, 1, 1, "start end", 0},
    {"Size", size, 1, 1, "", 0},
    {0}};
