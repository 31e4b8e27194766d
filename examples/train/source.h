/* Opens whatever --data or --test names: a table, a pair of arrays, or a folder of IDX files. */
#ifndef EXAMPLES_TRAIN_SOURCE_H
#define EXAMPLES_TRAIN_SOURCE_H

#include "examples/train/columns/reader.h"
#include "examples/train/files/array.h"

#include <limits.h>

/* Which of a folder's two sets is wanted. A file is the same for both. */
typedef enum data_part { PART_TRAIN, PART_TEST } data_part;

typedef enum source_format { FORMAT_TABLE, FORMAT_NPY, FORMAT_IDX } source_format;

enum { FEATURES, LABELS };

/* Plain files stay mapped, and are read a row at a time: see source_rows.h. */
typedef struct row_source {
    table_request request;
    source_format format;
    int64_t rows;
    char paths[2][PATH_MAX]; /* a table has only the first of each pair */
    file_bytes files[2];
    array arrays[2];
    table_reader reader;

    const schema *meaning;
    double *values;     /* of the last row read */
    int64_t array_gaps; /* a table's reader counts its own */
} row_source;

bool is_folder(const char *path);

/* For FEATURES.npy,LABELS.npy, copies the first name and returns the second. Otherwise NULL. */
const char *split_pair(const char *name, char first[PATH_MAX]);

/* A NULL name stands for the generated problem. `meaning` helps to read a table, unless it
 * describes nothing yet. Call source_close also after a failure. */
bool source_open(const char *name, data_part part, const table_request *request,
                 const schema *meaning, row_source **source);
void source_close(row_source *source);

#endif
