/* What a table's first records show, and what is known of it beforehand. The guesses of its
 * separator and its header rest on these. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_SAMPLE_H
#define EXAMPLES_TRAIN_FILES_CSV_SAMPLE_H

#include "examples/train/files/csv_records.h"
#include "examples/train/files/names.h"
#include "examples/train/files/request.h"

#define SAMPLE_RECORDS 200
#define TITLE_RECORDS 10

/* What a model's training file leads one to expect of a later one. All zeros expects nothing. */
typedef struct csv_expectation {
    name_list names;       /* folded, of the columns that the model needs */
    name_list spare_names; /* of its other columns, and its label */
    name_list categories;  /* folded, of all columns */
    int64_t widths[3];     /* the numbers of columns that a file with no header may have */
    const char *code_page;
    char separator;
    char decimal_mark;
} csv_expectation;

typedef struct csv_clues {
    const table_request *request;
    const csv_expectation *expected;
} csv_clues;

typedef struct csv_sample {
    int64_t records;
    int64_t split;        /* records of more than one cell */
    int64_t numbers;      /* in those */
    int64_t usual_count;  /* of cells in a record */
    int64_t usual_filled; /* of filled ones */
    int64_t regular;      /* records with the usual count */
    bool cut_by_fault;
} csv_sample;

csv_sample take_sample(csv_cursor cursor);

int64_t count_numbers(const record *row);
bool is_expected_width(const csv_expectation *expected, int64_t width);

/* Whether a column is given by a name rather than a number. False for NULL. */
bool is_column_name(const char *given);
bool names_the_label(const record *row, const table_request *request);

/* How many of these folded names the record has. */
int64_t count_names(const record *row, const name_list *names);

/* Whether the rows at the cursor start with a name of their own, for which the header has no cell.
 * R writes its tables so. */
bool has_unheaded_row_names(const record *header, csv_cursor rows);

#endif
