/* A schema as a saved model holds it. */
#ifndef EXAMPLES_TRAIN_COLUMNS_SCHEMA_JSON_H
#define EXAMPLES_TRAIN_COLUMNS_SCHEMA_JSON_H

#include "examples/train/columns/schema.h"

#include <jansson.h>

/* A new object, or NULL if memory ran out. */
json_t *schema_to_json(const schema *meaning);

/* Reads the form of version 1 or 2. Silently false if the object has another. Call schema_free also
 * then. */
bool schema_from_json(json_t *object, int version, schema *meaning);

#endif
