/* Picking elements by index, and joining terms. */
#ifndef DP_ONNX_INDEXING_H
#define DP_ONNX_INDEXING_H

#include "runtime/onnx/elementwise.h"

/* Adds `size` to the negative ones. */
dp_term *dp_wrap_indices(dp_visit *visit, dp_term *indices, dp_size size);

/* As dp_take_along. The ranks are equal, and no index is negative. */
dp_term *dp_take_term(dp_visit *visit, dp_term *x, dp_term *indices, int32_t axis);

/* The same with one list of indices for all the other axes. */
dp_term *dp_take_listed(dp_visit *visit, dp_term *x, dp_term *list, int32_t axis);

dp_term *dp_join_terms(dp_visit *visit, dp_term *const *parts, int32_t count, int32_t axis);

#endif
