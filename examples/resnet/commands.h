/* The two things that dpar-resnet does. */
#ifndef EXAMPLES_RESNET_COMMANDS_H
#define EXAMPLES_RESNET_COMMANDS_H

#include "examples/resnet/images.h"
#include "examples/resnet/settings.h"

/* Trains with a new head, prints a line for each epoch, and saves. `test` may be all zeros. */
bool fine_tune(const settings *given, const image_set *train, const image_set *test);

/* Writes the checkpoint's own logits for the images, as a .npy file. */
bool write_logits(const settings *given, const image_set *images);

#endif
