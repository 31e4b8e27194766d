/* Reads a table's rows as a schema describes them. describe.h and match.h set a reader up. */
#ifndef EXAMPLES_TRAIN_COLUMNS_READER_H
#define EXAMPLES_TRAIN_COLUMNS_READER_H

#include "examples/train/columns/schema.h"
#include "examples/train/files/csv.h"

/* One of the schema's columns in this file. */
typedef struct bound_column {
    int64_t place; /* NO_PLACE if the file lacks it */
    date_order order;

    int64_t gaps;
    int64_t unseen; /* categories that the model does not know */
    int64_t first_unseen_row;
} bound_column;

typedef struct table_reader {
    csv_file table;
    const schema *meaning;
    bound_column *columns;
    bool reads_target;         /* a regression's */
    bool label_is_categorical; /* by --categorical: any spelling is a class */
    char decimal_mark;         /* 0 if no number has one */
} table_reader;

/* Starts with no column bound. */
bool reader_start(table_reader *reader, const schema *meaning, const table_request *request);
void reader_close(table_reader *reader);

/* The kind of value in a column's cells, or COLUMN_IGNORED if reader_read_row passes over them. */
column_kind kind_to_read(const table_reader *reader, int64_t column);

/* Writes the model's inputs, unscaled and with NaN for a gap, and after them any target. */
bool reader_read_row(table_reader *reader, int64_t row, double *values);

/* The second tells of the gaps and unseen categories in the rows read since the first. */
void reader_forget_gaps(table_reader *reader);
void reader_report_gaps(table_reader *reader);

#endif
