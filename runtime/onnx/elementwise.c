#include "runtime/onnx/elementwise.h"

#include <dpar/layers.h>
#include <dpar/math.h>

static bool is_number(const dp_term *term, int64_t number) {
    if (!dp_is_known(term) || dp_fixed_count(&term->dims) != 1) {
        return false;
    }
    return term->element == DP_REAL ? term->numbers[0].real == (double)number
                                    : dp_size_is(term->numbers[0].whole, number);
}

static bool changes_nothing(dp_combination how, const dp_term *b) {
    return ((how == DP_ADD || how == DP_SUBTRACT) && b->is_zero) ||
           ((how == DP_MULTIPLY || how == DP_DIVIDE || how == DP_POWER) && is_number(b, 1));
}

dp_term *dp_combine(dp_visit *visit, dp_combination how, dp_term *a, dp_term *b) {
    static dp_value (*const builders[])(dp_module *, dp_value,
                                        dp_value) = {[DP_ADD] = dp_add,
                                                     [DP_SUBTRACT] = dp_subtract,
                                                     [DP_MULTIPLY] = dp_multiply,
                                                     [DP_DIVIDE] = dp_divide,
                                                     [DP_POWER] = dp_power,
                                                     [DP_MAXIMUM] = dp_maximum,
                                                     [DP_MINIMUM] = dp_minimum,
                                                     [DP_EQUAL] = dp_equal,
                                                     [DP_UNEQUAL] = dp_not_equal,
                                                     [DP_LESS] = dp_less,
                                                     [DP_AT_MOST] = dp_less_equal,
                                                     [DP_GREATER] = dp_greater,
                                                     [DP_AT_LEAST] = dp_greater_equal};
    if (a == NULL || b == NULL ||
        !DP_NEED(visit, a->element == b->element, "inputs of different types") ||
        !DP_NEED(visit, a->element != DP_BYTE || how >= DP_MAXIMUM, "arithmetic in uint8")) {
        return NULL;
    }
    const dp_dims dims = dp_broadcast_dims(visit, &a->dims, &b->dims);
    dp_element element = dp_compares(how) ? DP_TRUTH : a->element;
    if (dp_is_known(a) && dp_is_known(b) && dp_is_small(&dims)) {
        dp_term *result = dp_new_known(visit, element, &dims);
        for (int64_t i = 0; result != NULL && i < dp_fixed_count(&dims); i++) {
            result->numbers[i] = dp_fold(visit, how, a->element, *dp_broadcast_number(a, &dims, i),
                                         *dp_broadcast_number(b, &dims, i));
        }
        return result;
    }
    if (changes_nothing(how, b) && dp_dims_equal(&dims, &a->dims)) {
        return a;
    }
    const dp_term *like = dp_common_rows(visit, (dp_term *[]){a, b}, 2);
    dp_value first = dp_aligned(visit, a, &dims);
    dp_value second = dp_aligned(visit, b, &dims);
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    dp_value value = builders[how](visit->module, first, second);
    return dp_with_ramp(dp_result_of_reals(visit, element, &dims, value, like),
                        dp_combined_ramp(how, a, b, &dims));
}

dp_term *dp_combine_with(dp_visit *visit, dp_combination how, dp_term *a, int64_t number) {
    return a == NULL ? NULL
                     : dp_combine(visit, how, a,
                                  dp_convert(visit, dp_known_whole(visit, dp_fixed(number)),
                                             a->element == DP_BYTE ? DP_WHOLE : a->element));
}

static dp_term *choose_known(dp_visit *visit, const dp_term *condition, const dp_term *a,
                             const dp_term *b, const dp_dims *dims) {
    dp_term *result = dp_new_known(visit, a->element, dims);
    for (int64_t i = 0; result != NULL && i < dp_fixed_count(dims); i++) {
        const dp_size truth = dp_broadcast_number(condition, dims, i)->whole;
        (void)DP_NEED(visit, dp_is_fixed(truth), "a choice by the batch's size, or by a length");
        result->numbers[i] = *dp_broadcast_number(truth.factor != 0 ? a : b, dims, i);
    }
    return result;
}

dp_term *dp_choose(dp_visit *visit, dp_term *condition, dp_term *a, dp_term *b) {
    if (condition == NULL || a == NULL || b == NULL ||
        !DP_NEED(visit, condition->element == DP_TRUTH && a->element == b->element,
                 "inputs of the wrong types")) {
        return NULL;
    }
    const dp_dims both = dp_broadcast_dims(visit, &a->dims, &b->dims);
    const dp_dims dims = dp_broadcast_dims(visit, &both, &condition->dims);
    if (dp_is_known(condition) && dp_is_known(a) && dp_is_known(b) && dp_is_small(&dims)) {
        return choose_known(visit, condition, a, b, &dims);
    }
    dp_term *const terms[] = {condition, a, b};
    const dp_term *like = dp_common_rows(visit, terms, 3);
    dp_value values[3];
    for (int32_t i = 0; i < 3; i++) {
        values[i] = dp_aligned(visit, terms[i], &dims);
    }
    return dp_visit_ok(visit)
               ? dp_result_of_reals(visit, a->element, &dims,
                                    dp_where(visit->module, values[0], values[1], values[2]), like)
               : NULL;
}

dp_term *dp_convert(dp_visit *visit, dp_term *x, dp_element element) {
    if (x == NULL || x->element == element) {
        return x;
    }
    dp_term *result = NULL;
    bool is_a_length =
        dp_is_known(x) && dp_fixed_count(&x->dims) == 1 && !dp_is_fixed(x->numbers[0].whole);
    if (dp_is_known(x) && !(is_a_length && element == DP_REAL)) {
        result = dp_new_known(visit, element, &x->dims);
        for (int64_t i = 0; result != NULL && i < dp_fixed_count(&x->dims); i++) {
            result->numbers[i] = dp_fold_conversion(visit, x->element, element, x->numbers[i]);
        }
    } else {
        dp_value value = dp_reals_of(visit, x);
        if (element == DP_TRUTH && dp_visit_ok(visit)) {
            value = dp_not_equal(visit->module, value, dp_scalar(visit->module, 0));
        }
        result = dp_result_of_reals(visit, element, &x->dims, value, x);
    }
    if (result != NULL) {
        result->is_zero = x->is_zero;
        result->numbering = x->numbering != DP_NO_ROW_NUMBERS ? DP_ROW_NUMBERS_LOST : x->numbering;
    }
    return dp_with_ramp(result, dp_converted_ramp(x, element));
}

dp_term *dp_count_up(dp_visit *visit, dp_size count) {
    const dp_dims dims = {1, {count}};
    if (dp_is_small(&dims)) {
        dp_term *result = dp_new_known(visit, DP_WHOLE, &dims);
        for (int64_t i = 0; result != NULL && i < count.factor; i++) {
            result->numbers[i].whole = dp_fixed(i);
        }
        return result;
    }
    int64_t length = dp_length_of(visit, count);
    if (!dp_may_make(visit, length > 0 ? length : 0)) {
        return NULL;
    }
    return dp_with_ramp(
        dp_result(visit, DP_WHOLE, &dims, dp_positions(visit->module, length), NULL),
        (dp_ramp){.holds = true, .step = 1});
}
