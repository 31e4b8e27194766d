/* What the builders of BatchNorm and LayerNorm share. */
#ifndef DP_LAYERS_NORMALIZATION_H
#define DP_LAYERS_NORMALIZATION_H

#include "runtime/module/builder.h"

/* Looks up the input, and checks `epsilon` or gives it its default. */
dp_status dp_start_normalization(const dp_module *module, const char *name, dp_value x,
                                 double *epsilon, const dp_graph_value **input);

/* Declares NAME.weight as ones and, unless `bias` is NULL, NAME.bias as zeros. */
dp_status dp_declare_affine(dp_module *module, const char *name, dp_shape shape, dp_value *weight,
                            dp_value *bias);

#endif
