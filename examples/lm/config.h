/* What a Hugging Face config says about a model of type gpt2, llama or bert. */
#ifndef EXAMPLES_LM_CONFIG_H
#define EXAMPLES_LM_CONFIG_H

#include "examples/common/transformer.h"

#include <jansson.h>

/* What is left out has transformers' default. A setting that would make it compute anything else
 * than `model` does is refused by name. `path` is for messages. */
bool interpret_config(const json_t *config, const char *path, transformer *model);

#endif
