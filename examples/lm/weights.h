/* A transformer's weights, with the names and shapes that Hugging Face's files give them. */
#ifndef EXAMPLES_LM_WEIGHTS_H
#define EXAMPLES_LM_WEIGHTS_H

#include "examples/common/transformer.h"

/* From safetensors, sharded or not. A file that does not fit changes nothing. */
bool load_pretrained(dp_module *module, const transformer *model, const char *folder);

bool save_pretrained(dp_module *module, const transformer *model, const char *folder);

#endif
