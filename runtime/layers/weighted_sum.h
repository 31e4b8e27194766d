/* What linear and convolution layers share: an output is a weighted sum of inputs, plus a bias. */
#ifndef DP_LAYERS_WEIGHTED_SUM_H
#define DP_LAYERS_WEIGHTED_SUM_H

#include "runtime/module/builder.h"

/* Declares NAME.weight, whose shape starts with the outputs, and unless `bias` is NULL, NAME.bias.
 * Both start as PyTorch's do. */
dp_status dp_declare_weight_and_bias(dp_module *module, const char *name, dp_shape shape,
                                     dp_value *weight, dp_value *bias);

/* Declares one parameter of any shape, within the bound of a layer whose weight is `weight`. */
dp_status dp_declare_uniform(dp_module *module, const char *name, const char *suffix,
                             dp_shape weight, dp_shape shape, dp_value *value);

#endif
