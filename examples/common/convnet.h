/* The parts that large convolutional networks share. */
#ifndef EXAMPLES_COMMON_CONVNET_H
#define EXAMPLES_COMMON_CONVNET_H

#include <dpar/dpar.h>

#include <stdbool.h>

typedef struct conv_norm {
    int64_t channels;
    int64_t kernel; /* odd; the padding is half of it */
    int64_t stride; /* 0: 1 */
    int64_t groups; /* 0: 1 */
} conv_norm;

/* A convolution called PREFIXconv_name, with no bias, and a BatchNorm called PREFIXnorm_name. */
dp_value add_conv_norm(dp_module *module, const char *prefix, const char *conv_name,
                       const char *norm_name, dp_value x, conv_norm shape);

/* Each channel's mean over the image, and a linear layer called "fc". */
dp_value add_pooled_head(dp_module *module, dp_value x, int64_t classes);

/* Takes three channels of pixels from 0 to 255 to the scale that ImageNet's models expect. It is a
 * frozen BatchNorm of this name, and set_normalization gives it its statistics. */
#define NORMALIZATION "normalize"
enum { NORMALIZATION_PARAMETERS = 3 };
dp_value add_normalization(dp_module *module, dp_value pixels);
bool set_normalization(dp_module *module);

#endif
