/* What is known of integers that depend only on positions, whatever the batch and the lengths.
 * Exports work out masks and indices from such tensors in dozens of steps. A step that can use what
 * is known here reads none of those results, and a plan then leaves them out.
 *
 * Each function gives the ramp of a result, which does not hold if there is no such form. */
#ifndef DP_ONNX_RAMPS_H
#define DP_ONNX_RAMPS_H

#include "runtime/onnx/term.h"

dp_ramp dp_ramp_of(const dp_term *term);

/* From the elements of a term that is known or stored. */
dp_ramp dp_constant_ramp(const dp_term *term);

/* Whether every element is known to be `number`. */
bool dp_is_filled_with(const dp_term *term, int64_t number);

/* Whether it is 0, 1, 2, ... along that axis of `dims`, to which it broadcasts. */
bool dp_counts_along(const dp_term *term, const dp_dims *dims, int32_t axis);

dp_ramp dp_broadcast_ramp(const dp_term *x, const dp_dims *dims);
dp_ramp dp_reshaped_ramp(const dp_term *x, const dp_dims *dims);
dp_ramp dp_permuted_ramp(const dp_term *x, const int32_t *order);
dp_ramp dp_sliced_ramp(const dp_term *x, int32_t axis, dp_size begin, int64_t step);
dp_ramp dp_joined_ramp(dp_term *const *parts, int32_t count, int32_t axis);
dp_ramp dp_converted_ramp(const dp_term *x, dp_element element);
dp_ramp dp_combined_ramp(dp_combination how, const dp_term *a, const dp_term *b,
                         const dp_dims *dims);

/* Gives it to a new term, which may be NULL, and returns that. */
dp_term *dp_with_ramp(dp_term *term, dp_ramp ramp);

#endif
