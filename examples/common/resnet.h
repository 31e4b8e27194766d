/* ResNet-18 and ResNet-50, with torchvision's structure and parameter names, which timm shares. */
#ifndef EXAMPLES_COMMON_RESNET_H
#define EXAMPLES_COMMON_RESNET_H

#include <dpar/dpar.h>

typedef enum resnet_kind { RESNET_18, RESNET_50 } resnet_kind;

/* The logits of `images`, which are [rows, channels, height, width]. The head is called "fc". */
dp_value add_resnet(dp_module *module, dp_value images, resnet_kind kind, int64_t classes);

#endif
