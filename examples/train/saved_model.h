/* The trainer's safetensors files. What it adds to the library's state is JSON in the metadata,
 * under the key "dpar-train". */
#ifndef EXAMPLES_TRAIN_SAVED_MODEL_H
#define EXAMPLES_TRAIN_SAVED_MODEL_H

#include "examples/train/run.h"

typedef struct saved_model {
    const char *path;
    dp_checkpoint *checkpoint;
    json_t *notes; /* NULL if they were not asked for */
} saved_model;

/* Call saved_model_close also after a failure. */
bool saved_model_open(const char *path, bool with_notes, saved_model *saved);
void saved_model_close(saved_model *saved);

/* For parse_train_options. They last until the file is closed. */
const json_t *saved_settings(const saved_model *saved);

/* Leaves `hidden` alone if the file has no tensor "0.weight". */
void saved_widths(const saved_model *saved, flag_list *hidden);

bool saved_schema(const saved_model *saved, schema *meaning);
bool load_weights(const saved_model *saved, dp_module *module);

bool resume_run(const saved_model *saved, train_run *run);
bool save_run(const train_run *run, const char *path);

#endif
