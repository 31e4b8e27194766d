/* The one description of a model's columns: how a row becomes its inputs, and its outputs an
 * answer. Training works it out, a saved model carries it, and every later file is read by it. */
#ifndef EXAMPLES_TRAIN_COLUMNS_SCHEMA_H
#define EXAMPLES_TRAIN_COLUMNS_SCHEMA_H

#include "examples/train/columns/vocabulary.h"
#include "examples/train/files/date.h"
#include "examples/train/files/encoding.h"

typedef enum column_kind {
    COLUMN_NUMBER,
    COLUMN_BOOLEAN,
    COLUMN_DATE,
    COLUMN_TIME,
    COLUMN_CATEGORY, /* one input for each category, of which a row sets one */
    COLUMN_IGNORED,
    COLUMN_LABEL
} column_kind;

typedef struct schema_column {
    column_kind kind;
    date_order order;
    vocabulary categories;
    int64_t first_input; /* set by schema_number_inputs */
} schema_column;

/* A value goes in as (value - mean) / deviation. The mean also fills a gap. */
typedef struct scaling {
    double mean;
    double deviation;
} scaling;

/* All zeros describes nothing yet. */
typedef struct schema {
    int64_t column_count; /* in the training file's order; arrays have their label last */
    schema_column *columns;
    name_list names; /* one for each, or none if the file had no header */

    /* Set by schema_number_inputs. */
    int64_t label;
    int64_t feature_count; /* the columns that have inputs */
    int64_t input_count;

    scaling *scales;   /* one for each input; a model of version 1 may have none */
    bool standardised; /* if not, the scales only fill gaps */
    bool regression;
    scaling target;     /* of a regression */
    vocabulary classes; /* otherwise, in the order of the outputs */

    /* How the training file was written. Each is 0 or empty if it did not show. */
    char separator;
    char decimal_mark;
    encoding_name code_page;
} schema;

/* Starts with columns of numbers, and the label among them. */
bool schema_start(schema *meaning, int64_t column_count, int64_t label);
void schema_number_inputs(schema *meaning);
void schema_free(schema *meaning);

int64_t inputs_of(const schema_column *column);
int64_t output_count(const schema *meaning);

#endif
