/* Between terms and the module's values.
 *
 * A term with no rows has its own shape in the module. One with rows has the batch, and then its
 * shape with a batch of 1, which is its *wide* form. If that shape starts with 1, as most do, the
 * batch takes that dimension's place. So [batch, 3] stays as it is, and [5, 2*batch] becomes
 * [batch, 5, 2]. */
#ifndef DP_ONNX_ROWS_H
#define DP_ONNX_ROWS_H

#include "runtime/onnx/visit.h"

/* A constant or a parameter enters the module when it is first asked for. */
dp_value dp_value_of(dp_visit *visit, dp_term *term);
dp_value dp_reals_of(dp_visit *visit, dp_term *term); /* with integers cast to DP_F32 */

/* An initializer as a parameter with no gradient. */
dp_value dp_buffer_of(dp_visit *visit, dp_term *term);

/* Whether the batch takes the place of the first dimension. */
bool dp_is_compact(const dp_dims *dims);

/* `value`, which is the term's, with ones before its shape to make up `rank` axes. */
dp_value dp_in_form(dp_visit *visit, const dp_term *term, dp_value value, int32_t rank, bool wide);

/* A term's value for an operator that works along some axes: axis i is its dimension i + shift. */
typedef struct dp_frame {
    dp_value value;
    int32_t shift;
} dp_frame;

/* Refuses the batch's axis. */
bool dp_keeps_rows_apart(dp_visit *visit, const dp_term *term, uint32_t axes);
dp_frame dp_frame_of(dp_visit *visit, dp_term *term, uint32_t axes);
dp_frame dp_frame_of_reals(dp_visit *visit, dp_term *term, uint32_t axes);

/* For the layers that take [batch, channels, ...], with at least one more dimension if `spatial`.
 */
dp_value dp_images_of(dp_visit *visit, dp_term *term, bool spatial);

/* The term of a result, whose value may have any shape with the right elements in a row. Its rows
 * lie as in `like`, which may be NULL if the batch leads its axis. */
dp_term *dp_result(dp_visit *visit, dp_element element, const dp_dims *dims, dp_value value,
                   const dp_term *like);

/* The same for a DP_F32 value, which is cast if the result holds integers. */
dp_term *dp_result_of_reals(dp_visit *visit, dp_element element, const dp_dims *dims,
                            dp_value value, const dp_term *like);

/* The same for images, whose sizes are taken from the value. */
dp_term *dp_images_result(dp_visit *visit, dp_value value, const dp_term *like);

dp_dims dp_broadcast_dims(dp_visit *visit, const dp_dims *a, const dp_dims *b);

/* Of those that are not NULL, one that has rows, or NULL. Refuses rows that lie differently. */
const dp_term *dp_common_rows(dp_visit *visit, dp_term *const *terms, int32_t count);

/* The term's value, in a form that broadcasts to that of a result of shape `dims`. */
dp_value dp_aligned(dp_visit *visit, dp_term *term, const dp_dims *dims);

/* The term's value, broadcast to a result of shape `dims`, with rows if either has them. */
dp_value dp_expanded(dp_visit *visit, dp_term *term, const dp_dims *dims, bool with_rows);

#endif
