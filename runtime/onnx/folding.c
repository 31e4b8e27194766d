#include "runtime/onnx/folding.h"

#include <math.h>

static dp_number whole(dp_size size) {
    return (dp_number){.whole = size};
}

static bool holds(dp_combination comparison, double a, double b) {
    switch (comparison) {
    case DP_EQUAL:
        return a == b;
    case DP_UNEQUAL:
        return a != b;
    case DP_LESS:
        return a < b;
    case DP_AT_MOST:
        return a <= b;
    case DP_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

static double fold_reals(dp_combination how, double a, double b) {
    switch (how) {
    case DP_ADD:
        return a + b;
    case DP_SUBTRACT:
        return a - b;
    case DP_MULTIPLY:
        return a * b;
    case DP_DIVIDE:
        return a / b;
    case DP_POWER:
        return pow(a, b);
    case DP_MAXIMUM:
        return a > b || isnan(a) ? a : b;
    default:
        return a < b || isnan(a) ? a : b;
    }
}

/* The sign of a - b, or NaN if it depends on a symbol. With `loosely`, a tie may count as either.
 */
static double order_of(dp_size a, dp_size b, bool loosely) {
    double order = (a.factor > b.factor) - (a.factor < b.factor);
    if (dp_same_symbols(a, b)) {
        return order;
    }
    if (a.is_unknown || b.is_unknown) {
        return NAN;
    }
    if (dp_is_fixed(b) && a.factor > 0 && (order > 0 || (loosely && order == 0))) {
        return 1;
    }
    return dp_is_fixed(a) && b.factor > 0 && (order < 0 || (loosely && order == 0)) ? -1 : NAN;
}

static dp_size to_whole(double real) {
    return fabs(real) < 0x1p63 ? dp_fixed((int64_t)real) : dp_unknown_size();
}

static dp_size quotient(dp_size a, dp_size b) {
    bool truncates = dp_same_symbols(a, b) && b.factor != 0 && b.factor != -1;
    return truncates ? dp_fixed(a.factor / b.factor) : dp_over(a, b);
}

static dp_size fold_wholes(dp_visit *visit, dp_combination how, dp_size a, dp_size b) {
    double order = order_of(a, b, !dp_compares(how));
    switch (how) {
    case DP_ADD:
        return dp_plus(visit, a, b);
    case DP_SUBTRACT:
        return dp_plus(visit, a, dp_times(b, dp_fixed(-1)));
    case DP_MULTIPLY:
        return dp_times(a, b);
    case DP_DIVIDE:
        return quotient(a, b);
    case DP_POWER:
        return dp_is_fixed(a) && dp_is_fixed(b) ? to_whole(pow((double)a.factor, (double)b.factor))
                                                : dp_unknown_size();
    case DP_MAXIMUM:
    case DP_MINIMUM:
        if (isnan(order)) {
            return dp_unknown_size();
        }
        return (order > 0) == (how == DP_MAXIMUM) ? a : b;
    default:
        return isnan(order) ? dp_unknown_size() : dp_fixed(holds(how, order, 0));
    }
}

dp_number dp_fold(dp_visit *visit, dp_combination how, dp_element element, dp_number a,
                  dp_number b) {
    if (element != DP_REAL) {
        return whole(fold_wholes(visit, how, a.whole, b.whole));
    }
    return dp_compares(how) ? whole(dp_fixed(holds(how, a.real, b.real)))
                            : (dp_number){.real = (float)fold_reals(how, a.real, b.real)};
}

dp_number dp_fold_conversion(dp_visit *visit, dp_element from, dp_element to, dp_number number) {
    if (to == DP_TRUTH) {
        return dp_fold(visit, DP_UNEQUAL, from, number, (dp_number){0});
    }
    if (to != DP_REAL) {
        return from == DP_REAL ? whole(to_whole(number.real)) : number;
    }
    (void)DP_NEED(visit, dp_is_fixed(number.whole),
                  "the batch's size, or a list of sizes that vary, is used as data");
    return (dp_number){.real = (double)number.whole.factor};
}
