/* The model's inputs and outputs. */
#ifndef DP_ONNX_ENDS_H
#define DP_ONNX_ENDS_H

#include "runtime/onnx/model.h"
#include "runtime/onnx/visit.h"

/* The size that the file fixes the batch at, or 0. */
int64_t dp_fixed_batch(const dp_onnx *onnx);

/* Refuses a name that the import would add, and that the module already has. */
dp_status dp_check_names_are_new(dp_module *module, const dp_onnx *onnx,
                                 const dp_onnx_import_options *options);

/* Declares the input, or takes the caller's value for it. A value that does not fit is
 * DP_ERROR_ARGUMENT. */
dp_term *dp_import_input(dp_visit *visit, const dp_onnx *onnx, int32_t index,
                         const dp_onnx_import_options *options);

/* The value of an output, which has rows. */
dp_value dp_import_output(dp_visit *visit, dp_term *term);

#endif
