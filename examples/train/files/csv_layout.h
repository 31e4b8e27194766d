/* Finds out, from its first records, how a table was saved: separator, title and header. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_LAYOUT_H
#define EXAMPLES_TRAIN_FILES_CSV_LAYOUT_H

#include "examples/train/files/csv_records.h"
#include "examples/train/files/table.h"

typedef struct csv_layout {
    record head; /* the header, or else the first whole row; its filled cells are the columns */
    bool has_header;
    bool has_row_names; /* a first column with no name, as pandas and R write */
    csv_cursor rows;    /* where the data begins */
} csv_layout;

/* The caller frees layout->head.cells, also after a failure. */
bool find_layout(const file_bytes *text, const table_request *request, csv_layout *layout);

/* Whether --label gives a name rather than a number. */
bool label_is_named(const table_request *request);

/* A header cell as a name, without the "#" that NumPy puts before a header. */
name_text column_name(const record *header, int64_t column);

#endif
