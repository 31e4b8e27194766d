/* The trainer's safetensors files. What it adds to the library's state is JSON in the metadata,
 * under the key "dpar-train". */
#ifndef EXAMPLES_TRAIN_SAVED_MODEL_H
#define EXAMPLES_TRAIN_SAVED_MODEL_H

#include "examples/train/run.h"

typedef struct saved_model {
    const char *path;
    dp_checkpoint *checkpoint;
    json_t *notes; /* NULL if another program wrote the file */
    int version;   /* of the notes */
} saved_model;

/* Call saved_model_close also after a failure. */
bool saved_model_open(const char *path, bool needs_notes, saved_model *saved);
void saved_model_close(saved_model *saved);

/* For parse_train_options, and where their paths start, or NULL. They last until the file is
 * closed.
 */
const json_t *saved_settings(const saved_model *saved);
const char *saved_folder(const saved_model *saved);
const char *saved_onnx_path(const saved_model *saved);

/* For a file with notes. Call schema_free also after a failure. */
bool saved_schema(const saved_model *saved, schema *meaning);

bool resume_run(const saved_model *saved, train_run *run);

/* Whether the description of the columns fits in a file, which is best known before training. */
bool can_save_run(const train_run *run);
bool save_run(const train_run *run, const char *path);

#endif
