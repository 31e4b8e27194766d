/* How rows become a model's inputs, and its outputs an answer. A saved model carries this. */
#ifndef EXAMPLES_TRAIN_SCHEMA_H
#define EXAMPLES_TRAIN_SCHEMA_H

#include "examples/train/files/table.h"

#include <jansson.h>

/* A value goes in as (value - mean) / deviation. */
typedef struct scaling {
    double mean;
    double deviation;
} scaling;

typedef struct schema {
    column_scheme columns;
    scaling *features; /* one for each; NULL if they are used as they are */
    bool regression;
    scaling target;    /* of a regression */
    name_list classes; /* otherwise, in the order of the outputs */
} schema;

int64_t output_count(const schema *meaning);

/* A new object, or NULL if memory ran out. */
json_t *schema_to_json(const schema *meaning);

/* Silently false if the object is not one of those. Call schema_free also then. */
bool schema_from_json(json_t *object, schema *meaning);
void schema_free(schema *meaning);

#endif
