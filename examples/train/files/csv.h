/* A table saved as text (CSV, TSV and their regional forms), whose rows can be read in any order.
 * A column's place is its cell in a record, from 0. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_H
#define EXAMPLES_TRAIN_FILES_CSV_H

#include "examples/train/files/csv_layout.h"
#include "examples/train/files/encoding.h"

#define NO_PLACE (-1)
#define MOST_REMARKS 60

typedef struct row_start {
    const char *at;
    int64_t line;
} row_start;

typedef struct csv_file {
    const char *path;
    file_bytes text;
    encoding_name encoding;
    csv_layout layout;
    bool has_row_names; /* a first column with no name, as pandas and R write */

    int64_t column_count; /* without the rows' names, and empty columns with no name */
    int64_t *places;
    int64_t rows;
    row_start *starts;

    record row;  /* the last one read */
    int remarks; /* made so far */
} csv_file;

/* `file` must outlive the table, which starts as all zeros. Call csv_close also after a failure. */
bool csv_open(const file_bytes *file, csv_clues clues, csv_file *table);
void csv_close(csv_file *table);

/* Sets table->row, and returns it. */
const record *csv_read_row(csv_file *table, int64_t row);

/* Complains that the last row read has too many or too few cells, and returns false. */
bool refuse_ragged_row(const csv_file *table, int64_t place);

/* Prints a notice about a column. After MOST_REMARKS it prints no more. */
void remark_on_column(csv_file *table, int64_t place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
