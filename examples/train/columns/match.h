/* Finds a schema's columns in a later table: by name if both have names, and else by position. */
#ifndef EXAMPLES_TRAIN_COLUMNS_MATCH_H
#define EXAMPLES_TRAIN_COLUMNS_MATCH_H

#include "examples/train/columns/reader.h"

/* For csv_open. `expected` starts as all zeros. Call expectation_free also after a failure. */
bool expect_schema(const schema *meaning, const table_request *request, csv_expectation *expected);
void expectation_free(csv_expectation *expected);

/* Sets the reader up. With `may_rename`, as for --init, the columns that only the table has may
 * stand for those that it lacks. */
bool match_table(table_reader *reader, const table_request *request, const schema *meaning,
                 bool may_rename);

/* Has the schema take over the names of the table that it is trained on. */
bool remember_names(const table_reader *reader, schema *meaning);

#endif
