/* Parsing a model's bytes within limits. */
#ifndef DP_ONNX_WIRE_H
#define DP_ONNX_WIRE_H

#include "runtime/base/error.h"

#include <onnx.pb-c.h>

/* Protobuf's own limit. */
#define DP_MAX_MODEL_BYTES INT32_MAX

/* The caller frees the result with onnx__model_proto__free_unpacked. */
dp_status dp_parse_model(const uint8_t *bytes, size_t count, Onnx__ModelProto **model);

/* A string that the file leaves out is empty. */
static inline const char *dp_text(const char *field) {
    return field != NULL ? field : "";
}

#endif
