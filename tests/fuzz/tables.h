/* What the fuzzers of the trainer's readers share. */
#ifndef DPAR_TESTS_FUZZ_TABLES_H
#define DPAR_TESTS_FUZZ_TABLES_H

#include "examples/train/files/array.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition) {
        abort();
    }
}

/* A table that was accepted has rows, finite numbers, and labels that it can spell. */
static inline void check_and_free(bool accepted, const table_request *request, table *content) {
    const dataset *data = &content->data;
    require(!accepted || (data->rows > 0 && data->columns > 0));
    for (int64_t i = 0; accepted && i < data->rows * data->columns; i++) {
        require(isfinite(dataset_value(data, i / data->columns, i % data->columns)));
    }
    for (int64_t row = 0; accepted && !request->features_only && row < data->rows; row++) {
        target wanted = data->targets[row];
        require(request->regression ? isfinite(wanted.value)
                                    : wanted.label >= 0 && wanted.label < content->spellings.count);
    }
    table_free(content);
}

/* Reads an array as features, and as the labels of as many rows of zeros. */
static inline void use_array(const array *parsed) {
    table content = {0};
    table_request request = {.features_only = true};
    check_and_free(table_from_arrays(parsed, NULL, &request, &content), &request, &content);

    uint8_t *bytes = calloc((size_t)parsed->rows, 1);
    const array zeros = {"zeros",   ELEMENT_UNSIGNED,     .element_bytes = 1, .divisor = 1,
                         .rank = 1, .rows = parsed->rows, .columns = 1,       .elements = bytes};
    for (int regression = 0; regression <= 1; regression++) {
        content = (table){0};
        request = (table_request){.regression = regression};
        check_and_free(table_from_arrays(&zeros, parsed, &request, &content), &request, &content);
    }
    free(bytes);
}

#endif
