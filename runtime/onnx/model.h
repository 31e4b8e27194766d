/* An open model, whose structure has been checked. */
#ifndef DP_ONNX_MODEL_H
#define DP_ONNX_MODEL_H

#include "runtime/onnx/names.h"

#include <dpar/onnx.h>

enum { DP_MAX_MODEL_INPUTS = 1024 }; /* and outputs */

struct dp_onnx {
    char *path;
    Onnx__ModelProto *model; /* it has a graph, and no external data */
    dp_names names;
    const Onnx__ValueInfoProto *inputs[DP_MAX_MODEL_INPUTS];
    int32_t input_count;
};

/* Of an input that dp_get_onnx_input_info takes. */
static inline const Onnx__TypeProto__Tensor *dp_input_type(const dp_onnx *onnx, int32_t index) {
    return onnx->inputs[index]->type->tensor_type;
}

/* dp_get_onnx_input_info, for the library's own use. */
dp_status dp_describe_input(const dp_onnx *onnx, int32_t index, dp_entry_info *info);

/* The size of a dimension, or 0 if the file leaves it open. */
int64_t dp_stated_size(const Onnx__TensorShapeProto__Dimension *dimension);

#endif
