/* The ONNX model of --model. The trainer's rows stay flat floats, and the module reshapes them. */
#ifndef EXAMPLES_TRAIN_IMPORTED_H
#define EXAMPLES_TRAIN_IMPORTED_H

#include "examples/train/columns/labels.h"
#include "examples/train/columns/schema.h"
#include "examples/train/source.h"

#include <dpar/dpar.h>

typedef struct imported_model {
    const char *path;
    struct dp_onnx *onnx;
    dp_dtype dtype; /* of its input */
    dp_shape row;   /* of its input; the first source settles the sizes that are 0 */
    int64_t width;  /* of its first output; set by imported_fit */
} imported_model;

bool is_onnx_path(const char *path);

/* Call imported_close also after a failure. */
bool imported_open(const char *path, imported_model *model);
void imported_close(imported_model *model);

/* Only a row of separate measurements is standardised, and not an image or a sequence. */
bool imported_takes_columns(const imported_model *model);

/* Checks that the model takes the source's rows. */
bool imported_takes(imported_model *model, const row_source *source, const schema *meaning);

/* The same, and that it can be imported. */
bool imported_fit(imported_model *model, const row_source *source, const schema *meaning);

/* If there are no classes yet and each label is the index of an output, makes those the classes. */
bool imported_name_classes(const imported_model *model, const label_list labels[2],
                           vocabulary *classes);

/* Adds it to the module, if it has an output for each of the schema's. */
bool imported_build(const imported_model *model, const schema *meaning, dp_module *module);
bool imported_save(const imported_model *model, dp_module *module, const char *path);

#endif
