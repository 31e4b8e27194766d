/* One file in the IDX format, gzipped or not. */
#ifndef EXAMPLES_TRAIN_IDX_FILE_H
#define EXAMPLES_TRAIN_IDX_FILE_H

#include <stdbool.h>
#include <stdint.h>

/* The most values that one file may hold. */
#define IDX_MAX_VALUES (INT64_C(1) << 31)

typedef enum idx_type {
    IDX_U8 = 0x08,
    IDX_I8 = 0x09,
    IDX_I16 = 0x0B,
    IDX_I32 = 0x0C,
    IDX_F32 = 0x0D,
    IDX_F64 = 0x0E
} idx_type;

typedef struct idx_array {
    idx_type type;
    int64_t rows;    /* the first dimension */
    int64_t columns; /* the product of the others */
    uint8_t *bytes;  /* as in the file; the caller frees them, also after a failure */
} idx_array;

/* Refuses a file that is empty, damaged, or shorter or longer than its header says. */
bool idx_read(const char *path, idx_array *array);

double idx_value(const idx_array *array, int64_t index);

#endif
