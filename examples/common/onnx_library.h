/* dpar/onnx.h or, in a build without that library, stand-ins that say so. */
#ifndef EXAMPLES_COMMON_ONNX_LIBRARY_H
#define EXAMPLES_COMMON_ONNX_LIBRARY_H

#include <dpar/onnx.h>

#ifndef PROGRAMS_WITH_ONNX
static inline dp_status without_onnx(const void *unused, ...) {
    (void)unused;
    return dp_callback_error("--model needs a build with ONNX; install libonnx-dev, "
                             "libprotobuf-c-dev and protobuf-c-compiler, and rebuild");
}
#define dp_onnx_open without_onnx
#define dp_onnx_destroy without_onnx
#define dp_onnx_input_count (int32_t) without_onnx
#define dp_onnx_output_count (int32_t) without_onnx
#define dp_get_onnx_input_info without_onnx
#define dp_onnx_import without_onnx
#define dp_onnx_save without_onnx
#endif

#endif
