/* Tensors whose data is in other files. */
#ifndef DP_ONNX_EXTERNAL_H
#define DP_ONNX_EXTERNAL_H

#include "runtime/onnx/wire.h"

/* The data files of one model. It starts as all zeros but for the path. */
typedef struct dp_external_files {
    const char *model_path;
    void *paths;       /* a search tree of those that have been read */
    int64_t allowance; /* the bytes that may still be read */
} dp_external_files;

/* Turns a tensor that has external data into one that has raw data. */
dp_status dp_read_external(dp_external_files *files, Onnx__TensorProto *tensor);
void dp_external_files_free(dp_external_files *files);

#endif
