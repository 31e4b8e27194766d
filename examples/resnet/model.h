/* A ResNet that takes images of bytes, with the weights of --init if that is given. */
#ifndef EXAMPLES_RESNET_MODEL_H
#define EXAMPLES_RESNET_MODEL_H

#include "examples/resnet/images.h"
#include "examples/resnet/settings.h"

/* With 0 `classes` it keeps the checkpoint's head; otherwise the head is new. Destroy the module
 * also after a failure. */
bool create_model(const settings *given, const image_set *images, int64_t classes,
                  dp_module **module);

#endif
