/* Arithmetic on known numbers. */
#ifndef DP_ONNX_FOLDING_H
#define DP_ONNX_FOLDING_H

#include "runtime/onnx/visit.h"

typedef enum dp_combination {
    DP_ADD,
    DP_SUBTRACT,
    DP_MULTIPLY,
    DP_DIVIDE, /* integers, towards zero */
    DP_POWER,
    DP_MAXIMUM,
    DP_MINIMUM,
    DP_EQUAL, /* from here on the result is a truth */
    DP_UNEQUAL,
    DP_LESS,
    DP_AT_MOST,
    DP_GREATER,
    DP_AT_LEAST
} dp_combination;

static inline bool dp_compares(dp_combination how) {
    return how >= DP_EQUAL;
}

/* Both are of `element`. A result that depends on a length in another way is an unknown size. */
dp_number dp_fold(dp_visit *visit, dp_combination how, dp_element element, dp_number a,
                  dp_number b);
dp_number dp_fold_conversion(dp_visit *visit, dp_element from, dp_element to, dp_number number);

#endif
