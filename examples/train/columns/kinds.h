/* The rules that tell what kind of column a training table's values make. */
#ifndef EXAMPLES_TRAIN_COLUMNS_KINDS_H
#define EXAMPLES_TRAIN_COLUMNS_KINDS_H

#include "examples/train/columns/schema.h"
#include "examples/train/columns/survey.h"

/* Past so many, text is taken for names or prose, unless --categorical says otherwise. */
#define MOST_CATEGORIES 1000

/* What the training rows show of a column that has text in it. */
typedef struct text_tally {
    bool categorical; /* by the command line */
    int64_t values;
    vocabulary distinct; /* it stops one past the limit */
    name_list words;     /* the first few distinct values that are no numbers, dates or times */
    bool too_long;       /* some value cannot be a name */
} text_tally;

/* COLUMN_CATEGORY stands for text of any kind, which needs a tally. */
column_kind kind_of_values(const column_survey *survey);

bool tally_text(cell source, text_tally *tally);

/* COLUMN_IGNORED if the text has too many values. If it is a few stray words, the kind of the other
 * values, so that reading the column fails at the first. */
column_kind kind_of_text(const column_survey *survey, const text_tally *tally);

/* Whether whole numbers count the rows, in any order. */
bool looks_like_row_numbers(const column_survey *survey);

/* These go by the column's name. */
bool is_pandas_index(const schema *meaning, int64_t column);
bool is_called_id(const schema *meaning, int64_t column);

#endif
