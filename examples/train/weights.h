/* Takes a multilayer perceptron's weights from a file, whatever its layers are called there. */
#ifndef EXAMPLES_TRAIN_WEIGHTS_H
#define EXAMPLES_TRAIN_WEIGHTS_H

#include "examples/common/flags.h"

#include <dpar/dpar.h>

/* Sets `hidden` to the widths between the file's linear layers. `path` is for messages. */
bool find_widths(const dp_checkpoint *file, const char *path, flag_list *hidden);

/* For a module that add_mlp built. If it `may_grow`, its last layer may have more outputs than the
 * file's, and those keep their weights. */
bool load_weights(const dp_checkpoint *file, const char *path, bool may_grow, dp_module *module);

#endif
