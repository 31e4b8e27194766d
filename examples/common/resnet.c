#include "examples/common/resnet.h"

#include "examples/common/convnet.h"

#include <stdio.h>

enum { STAGES = 4, STEM_CHANNELS = 64, BOTTLENECK_EXPANSION = 4 };

static dp_value basic_branch(dp_module *module, const char *prefix, dp_value x, int64_t width,
                             int64_t stride) {
    x = add_conv_norm(module, prefix, "conv1", "bn1", x, (conv_norm){width, 3, .stride = stride});
    return add_conv_norm(module, prefix, "conv2", "bn2", dp_relu(module, x),
                         (conv_norm){width, .kernel = 3});
}

/* The stride is in the 3 × 3 convolution, as in torchvision ("version 1.5"). */
static dp_value bottleneck_branch(dp_module *module, const char *prefix, dp_value x, int64_t width,
                                  int64_t stride) {
    x = add_conv_norm(module, prefix, "conv1", "bn1", x, (conv_norm){width, .kernel = 1});
    x = add_conv_norm(module, prefix, "conv2", "bn2", dp_relu(module, x),
                      (conv_norm){width, 3, .stride = stride});
    return add_conv_norm(module, prefix, "conv3", "bn3", dp_relu(module, x),
                         (conv_norm){BOTTLENECK_EXPANSION * width, .kernel = 1});
}

static dp_value add_block(dp_module *module, const char *prefix, dp_value x, resnet_kind kind,
                          int64_t width, int64_t stride) {
    dp_value branch = kind == RESNET_18 ? basic_branch(module, prefix, x, width, stride)
                                        : bottleneck_branch(module, prefix, x, width, stride);
    int64_t channels = dp_value_shape(module, branch).dims[1];
    if (stride != 1 || channels != dp_value_shape(module, x).dims[1]) {
        x = add_conv_norm(module, prefix, "downsample.0", "downsample.1", x,
                          (conv_norm){channels, 1, .stride = stride});
    }
    return dp_relu(module, dp_add(module, branch, x));
}

dp_value add_resnet(dp_module *module, dp_value images, resnet_kind kind, int64_t classes) {
    static const int blocks[][STAGES] = {[RESNET_18] = {2, 2, 2, 2}, [RESNET_50] = {3, 4, 6, 3}};
    dp_value x = add_conv_norm(module, "", "conv1", "bn1", images,
                               (conv_norm){STEM_CHANNELS, 7, .stride = 2});
    x = dp_max_pool2d(module, dp_relu(module, x), 3, 3,
                      DP_POOL2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}));
    for (int stage = 0; stage < STAGES; stage++) {
        for (int block = 0; block < blocks[kind][stage]; block++) {
            char prefix[32];
            snprintf(prefix, sizeof prefix, "layer%d.%d.", stage + 1, block);
            x = add_block(module, prefix, x, kind, (int64_t)STEM_CHANNELS << stage,
                          stage > 0 && block == 0 ? 2 : 1);
        }
    }
    return add_pooled_head(module, x, classes);
}
