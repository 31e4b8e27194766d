#include "examples/train/columns/schema.h"

#include "examples/common/program.h"

#include <stdlib.h>

bool schema_start(schema *meaning, int64_t column_count, int64_t label) {
    meaning->columns = allocate(column_count, sizeof(schema_column));
    if (!meaning->columns) {
        return false;
    }
    meaning->column_count = column_count;
    meaning->columns[label].kind = COLUMN_LABEL;
    meaning->target = (scaling){0, 1};
    schema_number_inputs(meaning);
    return true;
}

void schema_number_inputs(schema *meaning) {
    meaning->feature_count = 0;
    meaning->input_count = 0;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        schema_column *column = &meaning->columns[i];
        column->first_input = meaning->input_count;
        meaning->input_count += inputs_of(column);
        meaning->feature_count += inputs_of(column) > 0;
        meaning->label = column->kind == COLUMN_LABEL ? i : meaning->label;
    }
}

void schema_free(schema *meaning) {
    for (int64_t i = 0; i < meaning->column_count; i++) {
        vocabulary_free(&meaning->columns[i].categories);
    }
    free(meaning->columns);
    names_free(&meaning->names);
    free(meaning->scales);
    vocabulary_free(&meaning->classes);
    *meaning = (schema){0};
}

int64_t inputs_of(const schema_column *column) {
    if (column->kind == COLUMN_CATEGORY) {
        return column->categories.names.count;
    }
    return column->kind != COLUMN_IGNORED && column->kind != COLUMN_LABEL;
}

int64_t output_count(const schema *meaning) {
    return meaning->regression ? 1 : meaning->classes.names.count;
}
