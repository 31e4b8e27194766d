/* What the builders of the normalisation layers share. */
#ifndef DP_LAYERS_NORMALIZATION_H
#define DP_LAYERS_NORMALIZATION_H

#include "runtime/module/builder.h"

/* Looks up the input, checks `epsilon` or gives it its default, and refuses a name that another
 * normalisation layer's parameters have. */
dp_status dp_start_normalization(const dp_module *module, const char *name, dp_value x,
                                 double *epsilon, const dp_graph_value **input);

/* Declares NAME.weight as ones and, unless `bias` is NULL, NAME.bias as zeros. */
dp_status dp_declare_affine(dp_module *module, const char *name, dp_shape shape, dp_value *weight,
                            dp_value *bias);

/* Refuses a shape that is not [batch, channels, ...]. */
dp_status dp_check_channels(dp_shape shape);

/* A `describe` for such an input, followed by parameters that are scalars or [channels]. */
dp_status dp_describe_channel_norm(dp_op *op);

#endif
