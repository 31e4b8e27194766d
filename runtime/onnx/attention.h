/* Attention, which arrives as two products with a softmax between them. */
#ifndef DP_ONNX_ATTENTION_H
#define DP_ONNX_ATTENTION_H

#include "runtime/onnx/visit.h"

/* The same tensor from dp_attention, or NULL if `result` is not the second product. */
dp_term *dp_recognise_attention(dp_visit *visit, const dp_term *result);

#endif
