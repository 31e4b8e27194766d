/* Settles a table's decimal mark and the order of its dates: by what its values show, else by what
 * the schema remembers, else not at all. */
#ifndef EXAMPLES_TRAIN_COLUMNS_NOTATION_H
#define EXAMPLES_TRAIN_COLUMNS_NOTATION_H

#include "examples/train/columns/reader.h"
#include "examples/train/columns/survey.h"

/* For a reader whose columns are bound. */
bool settle_notation(table_reader *reader, const column_survey *surveys,
                     const table_request *request);

/* Has the schema remember how this table, the one it is trained on, is written. */
void remember_notation(const table_reader *reader, schema *meaning);

#endif
