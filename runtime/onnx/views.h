/* The same elements in another arrangement. As everywhere that terms are made from terms, NULL
 * stands for an earlier failure and gives NULL, and a term that would not change is returned. */
#ifndef DP_ONNX_VIEWS_H
#define DP_ONNX_VIEWS_H

#include "runtime/onnx/ramps.h"
#include "runtime/onnx/rows.h"

#define DP_DIMS(...)                                                                               \
    (&(const dp_dims){(int32_t)(sizeof((dp_size[]){__VA_ARGS__}) / sizeof(dp_size)), {__VA_ARGS__}})

dp_term *dp_reshape_term(dp_visit *visit, dp_term *x, const dp_dims *dims);

/* Gives it `before` more axes of size 1 at the start, and `after` at the end. */
dp_term *dp_add_axes(dp_visit *visit, dp_term *x, int32_t before, int32_t after);

/* `order` has each axis once. */
dp_term *dp_permute_term(dp_visit *visit, dp_term *x, const int32_t *order);
dp_term *dp_swap_axes(dp_visit *visit, dp_term *x, int32_t first, int32_t second);

/* With Python's bounds, and a positive step. */
dp_term *dp_slice_term(dp_visit *visit, dp_term *x, int32_t axis, dp_size begin, dp_size end,
                       int64_t step);

/* Broadcasts `x` and the shape with each other. */
dp_term *dp_expand_term(dp_visit *visit, dp_term *x, const dp_dims *dims);

/* Lays copies of `x`, which is not NULL, end to end along an axis. */
dp_term *dp_repeat_term(dp_visit *visit, dp_term *x, int32_t axis, dp_size times);

/* Where element `index` of a small tensor of shape `dims` lies in a known one that broadcasts to
 * it.
 */
const dp_number *dp_broadcast_number(const dp_term *x, const dp_dims *dims, int64_t index);

#endif
