/* Binary arrays, as IDX and .npy files hold them. */
#ifndef EXAMPLES_TRAIN_FILES_ARRAY_H
#define EXAMPLES_TRAIN_FILES_ARRAY_H

#include "examples/train/files/bytes.h"
#include "examples/train/files/text.h"

#include <stdint.h>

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
    bool is_flat; /* it has one dimension, of any length */
    float divisor;
    int rank;
    int64_t dims[MAX_ARRAY_RANK];

    /* Set by array_attach. */
    int64_t rows;    /* the first dimension */
    int64_t columns; /* the product of the others */
    const uint8_t *elements;
} array;

bool parse_idx(const file_bytes *file, array *result);
bool parse_npy(const file_bytes *file, array *result);

/* The same file as one run of all its elements. */
bool parse_flat_npy(const file_bytes *file, array *result);

/* For those: checks the dimensions, and that exactly their elements follow the header. */
bool array_attach(array *result, const file_bytes *file, size_t header_bytes);
uint64_t read_unsigned(const void *bytes, size_t count, bool big_endian);

bool array_holds_text(const array *source);

/* For an array of numbers. It refuses what is past fp32's range. */
bool array_read_row(const array *source, int64_t row, bool allows_nan, double *values);

/* Has the disk start on a row of a mapped file, and on no more than that row. */
void array_prefetch_row(const array *source, int64_t row);

/* For an array of one string a row. `encoding` is that of byte strings. */
bool array_read_text(const array *source, int64_t row, const char *encoding, name_text *result);

#endif
