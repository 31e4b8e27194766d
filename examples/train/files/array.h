/* Binary arrays, as IDX and .npy files hold them. */
#ifndef EXAMPLES_TRAIN_FILES_ARRAY_H
#define EXAMPLES_TRAIN_FILES_ARRAY_H

#include "examples/train/files/table.h"

#define MAX_ARRAY_RANK 32

/* The letters are NumPy's. */
typedef enum element_kind {
    ELEMENT_UNSIGNED = 'u',
    ELEMENT_SIGNED = 'i',
    ELEMENT_FLOAT = 'f',
    ELEMENT_BYTES = 'S',
    ELEMENT_UTF32 = 'U'
} element_kind;

/* It points into its file's bytes. */
typedef struct array {
    const char *path;
    element_kind kind;
    size_t element_bytes;
    bool big_endian;
    bool fortran_order;
    float divisor; /* of the features */
    int rank;
    int64_t dims[MAX_ARRAY_RANK];

    /* Set by array_attach. */
    int64_t rows;    /* the first dimension */
    int64_t columns; /* the product of the others */
    const uint8_t *elements;
} array;

bool parse_idx(const file_bytes *file, array *result);
bool parse_npy(const file_bytes *file, array *result);

/* For those two: checks the dimensions, and that exactly their elements follow the header. */
bool array_attach(array *result, const file_bytes *file, size_t header_bytes);
uint64_t read_unsigned(const void *bytes, size_t count, bool big_endian);

/* `labels` is NULL if the request is for features only. Call table_free also after a failure. */
bool table_from_arrays(const array *features, const array *labels, const table_request *request,
                       table *content);

#endif
