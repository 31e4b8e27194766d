#include "examples/common/convnet.h"

#include "examples/common/program.h"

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

dp_value add_normalization(dp_module *module, dp_value pixels) {
    return dp_batch_norm(module, NORMALIZATION, pixels, DP_BATCH_NORM_OPTIONS(.no_affine = 1));
}

bool set_normalization(dp_module *module) {
    float means[] = {0.485F, 0.456F, 0.406F};
    const float deviations[] = {0.229F, 0.224F, 0.225F};
    float variances[3];
    for (int i = 0; i < 3; i++) {
        means[i] *= 255;
        variances[i] = (255 * deviations[i]) * (255 * deviations[i]);
    }
    return succeeded(dp_set_parameter(module, NORMALIZATION ".running_mean", means, 3)) &&
           succeeded(dp_set_parameter(module, NORMALIZATION ".running_var", variances, 3)) &&
           succeeded(dp_set_frozen(module, NORMALIZATION, 1));
}
