/* Arithmetic, comparisons, logic and casts, on every type. */
#include "runtime/onnx/operator.h"
#include "runtime/onnx/patterns.h"

#include <math.h>

enum { ROUND_DOWN, ROUND_UP };

static dp_term *combine_all(dp_visit *visit) {
    dp_term *result = visit->inputs[0];
    for (int32_t i = 1; i < visit->input_count; i++) {
        result = dp_combine(visit, (dp_combination)visit->variant, result, visit->inputs[i]);
    }
    return result;
}

/* TorchScript's exporter indexes a flattened tensor by row · length + place. */
static void follow_row_numbers(dp_visit *visit, dp_term *result) {
    for (int32_t i = 0; i < 2; i++) {
        const dp_term *rows = visit->inputs[i];
        const dp_term *other = visit->inputs[1 - i];
        bool scales = visit->variant == DP_MULTIPLY && rows->numbering == DP_ROW_NUMBERS &&
                      dp_is_known(other) && dp_fixed_count(&other->dims) == 1;
        bool shifts = visit->variant == DP_ADD && rows->numbering == DP_ROW_OFFSETS &&
                      other->numbering == DP_NO_ROW_NUMBERS;
        if (scales || shifts) {
            result->numbering = DP_ROW_OFFSETS;
            result->row_step = scales ? other->numbers[0].whole : rows->row_step;
            visit->used_row_numbers = true;
        }
    }
}

static dp_term *combine_or_recognise(dp_visit *visit) {
    dp_term *result = combine_all(visit);
    if (result == NULL || result->node != visit->node) {
        return result;
    }
    follow_row_numbers(visit, result);
    return dp_recognise(visit, result);
}

static dp_term *mean(dp_visit *visit) {
    return dp_combine_with(visit, DP_DIVIDE, combine_all(visit), visit->input_count);
}

static dp_term *power(dp_visit *visit) {
    dp_term *base = visit->inputs[0];
    dp_term *exponent = visit->inputs[1];
    /* powf may fall just short of a whole number. */
    if (!DP_NEED(visit, base->element == DP_REAL || (dp_is_known(base) && dp_is_known(exponent)),
                 "a power of integers that are not constants")) {
        return NULL;
    }
    dp_term *result = dp_combine(visit, DP_POWER, dp_convert(visit, base, DP_REAL),
                                 dp_convert(visit, exponent, DP_REAL));
    return dp_convert(visit, result, base->element);
}

static dp_term *modulo(dp_visit *visit) {
    dp_term *a = visit->inputs[0];
    dp_term *b = visit->inputs[1];
    if (!DP_NEED(visit, a->element == DP_WHOLE, "a remainder of other than integers")) {
        return NULL;
    }
    dp_term *taken = dp_combine(visit, DP_MULTIPLY, dp_combine(visit, DP_DIVIDE, a, b), b);
    dp_term *rest = dp_combine(visit, DP_SUBTRACT, a, taken);
    if (dp_integer_attribute(visit->node, "fmod", 0) != 0) {
        return rest;
    }
    dp_term *opposed = dp_combine_with(visit, DP_LESS, dp_combine(visit, DP_MULTIPLY, rest, b), 0);
    return dp_choose(visit, opposed, dp_combine(visit, DP_ADD, rest, b), rest);
}

static dp_term *clip(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *lowest = dp_optional_input(visit, 1);
    dp_term *highest = dp_optional_input(visit, 2);
    if (x->element == DP_REAL && !dp_is_known(x) && (lowest == NULL || dp_is_known(lowest)) &&
        (highest == NULL || dp_is_known(highest))) {
        double top = dp_real_input(visit, 2, INFINITY);
        double bottom = fmin(dp_real_input(visit, 1, -INFINITY), top);
        return dp_result(visit, DP_REAL, &x->dims,
                         dp_clamp(visit->module, dp_value_of(visit, x), bottom, top), x);
    }
    x = lowest != NULL ? dp_combine(visit, DP_MAXIMUM, x, lowest) : x;
    return highest != NULL ? dp_combine(visit, DP_MINIMUM, x, highest) : x;
}

static dp_term *negate(dp_visit *visit) {
    return dp_combine_with(visit, DP_MULTIPLY, visit->inputs[0], -1);
}

static dp_term *absolute(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    if (x->element != DP_REAL || dp_is_known(x)) {
        return dp_combine(visit, DP_MAXIMUM, x, negate(visit));
    }
    return dp_result(visit, DP_REAL, &x->dims, dp_abs(visit->module, dp_value_of(visit, x)), x);
}

static dp_term *reciprocal(dp_visit *visit) {
    return dp_combine(visit, DP_DIVIDE, dp_known_real(visit, 1), visit->inputs[0]);
}

static dp_term *square_root(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    if (x->element != DP_REAL || dp_is_known(x)) {
        return dp_combine(visit, DP_POWER, x, dp_known_real(visit, 0.5));
    }
    return dp_result(visit, DP_REAL, &x->dims, dp_sqrt(visit->module, dp_value_of(visit, x)), x);
}

static dp_term *sign(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *above = dp_convert(visit, dp_combine_with(visit, DP_GREATER, x, 0), x->element);
    dp_term *below = dp_convert(visit, dp_combine_with(visit, DP_LESS, x, 0), x->element);
    return dp_combine(visit, DP_SUBTRACT, above, below);
}

/* A float of 2^23 or more is whole already, and may not fit an integer. */
static dp_term *round_whole(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    bool up = visit->variant == ROUND_UP;
    dp_term *is_small = dp_combine_with(visit, DP_LESS, absolute(visit), 1 << 23);
    dp_term *cut = dp_choose(visit, is_small, x, dp_known_real(visit, 0));
    cut = dp_convert(visit, dp_convert(visit, cut, DP_WHOLE), DP_REAL);
    dp_term *missed =
        dp_convert(visit, dp_combine(visit, up ? DP_LESS : DP_GREATER, cut, x), DP_REAL);
    return dp_choose(visit, is_small, dp_combine(visit, up ? DP_ADD : DP_SUBTRACT, cut, missed), x);
}

static dp_term *is_nan(dp_visit *visit) {
    return dp_combine(visit, DP_UNEQUAL, visit->inputs[0], visit->inputs[0]);
}

static dp_term *is_infinite(dp_visit *visit) {
    double top = dp_integer_attribute(visit->node, "detect_positive", 1) ? INFINITY : NAN;
    double bottom = dp_integer_attribute(visit->node, "detect_negative", 1) ? -INFINITY : NAN;
    dp_term *above = dp_combine(visit, DP_EQUAL, visit->inputs[0], dp_known_real(visit, top));
    dp_term *below = dp_combine(visit, DP_EQUAL, visit->inputs[0], dp_known_real(visit, bottom));
    return dp_combine(visit, DP_MAXIMUM, above, below);
}

static dp_term *invert(dp_visit *visit) {
    return dp_combine_with(visit, DP_EQUAL, visit->inputs[0], 0);
}

static dp_term *where(dp_visit *visit) {
    return dp_choose(visit, visit->inputs[0], visit->inputs[1], visit->inputs[2]);
}

static dp_term *cast(dp_visit *visit) {
    int64_t type = dp_integer_attribute(visit->node, "to", 0);
    dp_element element = visit->input_count > 1 ? visit->inputs[1]->element : dp_element_of(type);
    bool may_wrap = element == DP_BYTE && visit->inputs[0]->element != DP_BYTE &&
                    visit->inputs[0]->element != DP_TRUTH;
    visit->used_row_numbers = true;
    return DP_NEED(visit, element != DP_NO_ELEMENT && !may_wrap, "a cast to %s",
                   may_wrap ? "uint8" : dp_onnx_type_name(type))
               ? dp_convert(visit, visit->inputs[0], element)
               : NULL;
}

const dp_operator dp_arithmetic_operators[] = {
    {"Abs", absolute, 1, 1, "", 0},
    {"Add", combine_or_recognise, 2, 2, "", DP_ADD},
    {"And", combine_all, 2, 2, "", DP_MINIMUM},
    {"Cast", cast, 1, 1, "to saturate", 0},
    {"CastLike", cast, 2, 2, "saturate", 0},
    {"Ceil", round_whole, 1, 1, "", ROUND_UP},
    {"Clip", clip, 1, 3, "", 0},
    {"Div", combine_or_recognise, 2, 2, "", DP_DIVIDE},
    {"Equal", combine_all, 2, 2, "", DP_EQUAL},
    {"Floor", round_whole, 1, 1, "", ROUND_DOWN},
    {"Greater", combine_all, 2, 2, "", DP_GREATER},
    {"GreaterOrEqual", combine_all, 2, 2, "", DP_AT_LEAST},
    {"IsInf", is_infinite, 1, 1, "detect_negative detect_positive", 0},
    {"IsNaN", is_nan, 1, 1, "", 0},
    {"Less", combine_all, 2, 2, "", DP_LESS},
    {"LessOrEqual", combine_all, 2, 2, "", DP_AT_MOST},
    {"Max", combine_all, 1, DP_ANY_NUMBER, "", DP_MAXIMUM},
    {"Mean", mean, 1, DP_ANY_NUMBER, "", DP_ADD},
    {"Min", combine_all, 1, DP_ANY_NUMBER, "", DP_MINIMUM},
    {"Mod", modulo, 2, 2, "fmod", 0},
    {"Mul", combine_or_recognise, 2, 2, "", DP_MULTIPLY},
    {"Neg", negate, 1, 1, "", 0},
    {"Not", invert, 1, 1, "", 0},
    {"Or", combine_all, 2, 2, "", DP_MAXIMUM},
    {"Pow", power, 2, 2, "", 0},
    {"Reciprocal", reciprocal, 1, 1, "", 0},
    {"Sign", sign, 1, 1, "", 0},
    {"Sqrt", square_root, 1, 1, "", 0},
    {"Sub", combine_all, 2, 2, "", DP_SUBTRACT},
    {"Sum", combine_all, 1, DP_ANY_NUMBER, "", DP_ADD},
    {"Where", where, 3, 3, "", 0},
    {"Xor", combine_all, 2, 2, "", DP_UNEQUAL},
    {0}};
