/* Views of a value's elements, floating-point or integer. A view is copied only for a layer that
 * needs its elements side by side; element-wise maths and reductions read it where it lies.
 *
 * These are builder functions: see module.h for how they report errors. A `dimension` counts from
 * 0, which is the batch in a value that has rows, or back from -1. The batch stays first and whole.
 */
#ifndef DPAR_VIEWS_H
#define DPAR_VIEWS_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* Dimension i of the result is dimension order[i] of `x`. `count` is the rank, batch included. */
DP_API dp_value dp_permute(dp_module *module, dp_value x, const int32_t *order, int32_t count);

/* Swaps two dimensions. */
DP_API dp_value dp_transpose(dp_module *module, dp_value x, int32_t first, int32_t second);

/* Python's x[begin:end:step] along `dimension`: a negative bound counts from the end, and one
 * beyond the size, such as INT64_MAX, means the end. `step` is positive, and something must remain.
 * A bound may be a size that varies. A call is refused if its lengths put a bound outside the
 * dimension, unless that bound is outside it at every length. */
DP_API dp_value dp_slice(dp_module *module, dp_value x, int32_t dimension, int64_t begin,
                         int64_t end, int64_t step);

/* One place along `dimension`, which is dropped. A negative `index` counts from the end. */
DP_API dp_value dp_select(dp_module *module, dp_value x, int32_t dimension, int64_t index);

/* Cuts `dimension` into `count` slices of these sizes, which must add up to its own, and puts them
 * in `parts`. After a failure they are all dp_no_value(). */
DP_API void dp_split(dp_module *module, dp_value x, int32_t dimension, const int64_t *sizes,
                     int32_t count, dp_value *parts);

/* Broadcasts `x` to `shape`. Unlike dp_reshape's, this is the whole shape, as dp_value_shape gives
 * it. If it starts with DP_BATCH and `x` has no rows, each row gets the same elements. Give
 * every size: -1 is DP_BATCH, and does not keep a size as it does in PyTorch. */
DP_API dp_value dp_expand(dp_module *module, dp_value x, dp_shape shape);

DP_END_DECLARATIONS

#endif
