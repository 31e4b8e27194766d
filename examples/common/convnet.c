#include "examples/common/convnet.h"

#include <stdio.h>

dp_value add_conv_norm(dp_module *module, const char *prefix, const char *conv_name,
                       const char *norm_name, dp_value x, conv_norm shape) {
    char name[96];
    snprintf(name, sizeof name, "%s%s", prefix, conv_name);
    x = dp_conv2d(module, name, x, shape.channels, shape.kernel, shape.kernel,
                  DP_CONV2D_OPTIONS(.stride = {shape.stride, shape.stride},
                                    .padding = {shape.kernel / 2, shape.kernel / 2},
                                    .groups = shape.groups, .no_bias = 1));
    snprintf(name, sizeof name, "%s%s", prefix, norm_name);
    return dp_batch_norm(module, name, x, NULL);
}

dp_value add_pooled_head(dp_module *module, dp_value x, int64_t classes) {
    dp_shape shape = dp_value_shape(module, x);
    x = dp_avg_pool2d(module, x, shape.dims[2], shape.dims[3], NULL);
    return dp_linear(module, "fc", dp_flatten(module, x), classes);
}
