/* Element-wise work on terms, which broadcast. It is done at import where all are known. */
#ifndef DP_ONNX_ELEMENTWISE_H
#define DP_ONNX_ELEMENTWISE_H

#include "runtime/onnx/folding.h"
#include "runtime/onnx/views.h"

dp_term *dp_combine(dp_visit *visit, dp_combination how, dp_term *a, dp_term *b);

/* The same with a number, which takes the type of `a`. */
dp_term *dp_combine_with(dp_visit *visit, dp_combination how, dp_term *a, int64_t number);

dp_term *dp_choose(dp_visit *visit, dp_term *condition, dp_term *a, dp_term *b);
dp_term *dp_convert(dp_visit *visit, dp_term *x, dp_element element);

/* The integers from 0 to before `count`. */
dp_term *dp_count_up(dp_visit *visit, dp_size count);

#endif
