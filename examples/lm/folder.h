/* The files of a model's folder. */
#ifndef EXAMPLES_LM_FOLDER_H
#define EXAMPLES_LM_FOLDER_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#define CONFIG_FILE "config.json"
#define WEIGHTS_FILE "model.safetensors"
#define STATE_FILE "training_state.safetensors"

/* It has room for more than a path may have, so one that is too long fails when it is used. */
typedef struct file_path {
    char text[PATH_MAX + 64];
} file_path;

file_path path_in(const char *folder, const char *name);
bool folder_has(const char *folder, const char *pattern);

/* A new object, or NULL. */
json_t *read_config(const char *folder);

/* Whether there are weights to load. It fails if they are there in another format only. */
bool find_weights(const char *folder, bool *found);

/* Writes the config for weights in fp32, and copies the tokenizer from `source` unless that is
 * NULL.
 */
bool write_descriptions(const char *folder, const json_t *config, const char *source);

#endif
