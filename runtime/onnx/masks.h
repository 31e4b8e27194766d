/* Attention's masks. Exporters spell out [batch, 1, queries, keys], where a flag or one row of keys
 * would often do. */
#ifndef DP_ONNX_MASKS_H
#define DP_ONNX_MASKS_H

#include "runtime/onnx/visit.h"

/* What remains of `mask` without the parts that hide nothing, or NULL if nothing does. A part that
 * hides each query's later keys is left out too, and sets `causal`. The scores have four axes. */
dp_term *dp_simplify_mask(dp_visit *visit, dp_term *mask, const dp_dims *scores, bool *causal);

#endif
