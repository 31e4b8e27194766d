/* What describe_table has found in a table's columns, and the notices that tell of it. */
#ifndef EXAMPLES_TRAIN_COLUMNS_FINDINGS_H
#define EXAMPLES_TRAIN_COLUMNS_FINDINGS_H

#include "examples/train/columns/kinds.h"

/* The schema's column i is the table's. The arrays have an element for each place. */
typedef struct table_findings {
    csv_file *table;
    schema *meaning;
    bool *ignored;
    bool *categorical;
    column_survey *surveys;
    text_tally *tallies;
} table_findings;

/* A table of numbers alone needs no words. */
void tell_kinds(const table_findings *job);

#endif
