/* Finds a table's title and header among its first records. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_LAYOUT_H
#define EXAMPLES_TRAIN_FILES_CSV_LAYOUT_H

#include "examples/train/files/csv_sample.h"

typedef struct csv_layout {
    record head; /* the header, or else the first whole row */
    bool has_header;
    bool has_title;
    int64_t width;   /* of a record, in cells */
    csv_cursor rows; /* where the data begins */
} csv_layout;

/* The caller frees layout->head.cells, also after a failure. */
bool find_layout(const char *path, csv_cursor start, csv_clues clues, csv_layout *layout);

#endif
