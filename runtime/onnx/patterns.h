/* Layers that arrive in pieces. */
#ifndef DP_ONNX_PATTERNS_H
#define DP_ONNX_PATTERNS_H

#include "runtime/onnx/visit.h"

/* If `result`, which the visited node has just made, is the last piece of a layer, returns the same
 * tensor as that layer computes it. The pieces stay in the module, where a plan runs only those
 * that something else needs. */
dp_term *dp_recognise(dp_visit *visit, dp_term *result);

#endif
