/* Looking back at the nodes that a term came from. Each function takes NULL, and finds nothing. */
#ifndef DP_ONNX_ORIGINS_H
#define DP_ONNX_ORIGINS_H

#include "runtime/onnx/term.h"

/* Input `index` of the node that made the term, if that node is of this type. */
dp_term *dp_source(const dp_term *term, const char *type, int32_t index);

/* A floating-point constant with one element, or NaN. */
double dp_scalar_of(const dp_term *term);

/* The same to within what an exporter rounds off. */
bool dp_is_about(double actual, double expected);

/* If the term is a sum or a product with a constant, sets that and returns the other input. */
dp_term *dp_beside_scalar(const dp_term *term, const char *type, double *scalar);

/* What remains without the constants that it was multiplied or divided by. `factor` is multiplied
 * by them. */
dp_term *dp_unscaled(dp_term *term, double *factor);

/* The input of a Transpose with this order. */
dp_term *dp_untransposed(const dp_term *term, const int64_t *order, size_t rank);

#endif
