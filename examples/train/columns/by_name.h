/* Pairs a schema's names with a header's. */
#ifndef EXAMPLES_TRAIN_COLUMNS_BY_NAME_H
#define EXAMPLES_TRAIN_COLUMNS_BY_NAME_H

#include "examples/train/columns/reader.h"

/* Binds the reader's columns, for match_table. */
bool match_by_name(table_reader *reader, const table_request *request, bool may_rename);

#endif
