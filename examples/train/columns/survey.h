/* One pass over a table, which counts the kinds of value in each column. */
#ifndef EXAMPLES_TRAIN_COLUMNS_SURVEY_H
#define EXAMPLES_TRAIN_COLUMNS_SURVEY_H

#include "examples/train/files/csv.h"

typedef enum survey_depth {
    SURVEY_NOTHING,
    SURVEY_PRESENCE, /* each row must reach this far */
    SURVEY_VALUES
} survey_depth;

/* A row here counts from 1, and is the first of its kind; 0 stands for none. */
typedef struct column_survey {
    survey_depth depth; /* set by the caller */

    int64_t values; /* that are no gaps */
    int64_t numbers;
    int64_t bits;      /* the numbers that are 0 or 1 */
    int64_t formatted; /* not among the numbers: $5, 5% */
    int64_t booleans;
    int64_t dates;
    int64_t times;
    unsigned letter_pairs;

    bool has_fractions;
    double least;
    double greatest;
    double sum;

    int64_t mark_rows[2];    /* with a decimal point, and with a decimal comma */
    bool mark_is_certain[2]; /* some number could be read in that way only */

    int64_t day_first_row;
    int64_t month_first_row;
    int64_t either_order_row;
    int64_t short_year_row;
} column_survey;

/* There is a survey for each place of the table. */
bool survey_columns(csv_file *table, column_survey *surveys);

#endif
