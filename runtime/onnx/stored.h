/* The tensors that a file stores: initializers, and the values of attributes. */
#ifndef DP_ONNX_STORED_H
#define DP_ONNX_STORED_H

#include "runtime/onnx/wire.h"

/* What the importer makes of an element type. In a module, DP_WHOLE is DP_I64 and the others are
 * DP_F32. Bytes would wrap around in arithmetic, so they may only be moved and cast. */
typedef enum dp_element { DP_NO_ELEMENT, DP_REAL, DP_WHOLE, DP_TRUTH, DP_BYTE } dp_element;

dp_element dp_element_of(int64_t onnx_type);

/* Whether an initializer becomes a parameter. */
bool dp_is_trainable(const Onnx__TensorProto *tensor);
const char *dp_onnx_type_name(int64_t onnx_type);

/* Refuses a bad shape. `bytes` is 0 for a type that has no dp_element. */
dp_status dp_measure_stored(const Onnx__TensorProto *tensor, int64_t *bytes);

/* Refuses data that does not fill the shape. What follows is for tensors that have passed, and that
 * have a dp_element. */
dp_status dp_check_stored(const Onnx__TensorProto *tensor);

int64_t dp_stored_count(const Onnx__TensorProto *tensor);
double dp_stored_real(const Onnx__TensorProto *tensor, int64_t index);
int64_t dp_stored_whole(const Onnx__TensorProto *tensor, int64_t index); /* not of DP_REAL */

/* Writes `value` as element `index` of raw data of a DP_REAL type. False if it overflows. */
bool dp_store_real(int32_t onnx_type, float value, int64_t index, uint8_t *raw);

#endif
