/* Arithmetic on known numbers. */
#ifndef DP_ONNX_FOLDING_H
#define DP_ONNX_FOLDING_H

#include "runtime/onnx/visit.h"

/* Both are of `element`. A result that depends on a length in another way is an unknown size. */
dp_number dp_fold(dp_visit *visit, dp_combination how, dp_element element, dp_number a,
                  dp_number b);
dp_number dp_fold_conversion(dp_visit *visit, dp_element from, dp_element to, dp_number number);

#endif
