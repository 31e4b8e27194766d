/* What the other convolutions take from conv2d. */
#ifndef DP_LAYERS_CONV2D_H
#define DP_LAYERS_CONV2D_H

#include "runtime/module/op.h"

#include <dpar/convolution.h>

/* Checks the output's count of channels, and that `groups` divides both counts. */
dp_status dp_check_groups(int64_t in, int64_t out, int64_t groups);

/* The rest of a `describe` that has found its input to be images or sequences. */
dp_status dp_describe_convolution(dp_op *op);

/* `inputs` holds x, the weight, and the bias or no value. */
dp_status dp_add_convolution(dp_module *module, const char *name, const dp_value *inputs,
                             const dp_conv2d_options *options, dp_op_callback describer,
                             dp_value *result);

#endif
