/* Works out a schema's columns from the table that it is trained on, and says what it found. */
#ifndef EXAMPLES_TRAIN_COLUMNS_DESCRIBE_H
#define EXAMPLES_TRAIN_COLUMNS_DESCRIBE_H

#include "examples/train/columns/reader.h"
#include "examples/train/columns/selection.h"

/* All rows decide a column's kind, and the training rows its categories. It sets the reader up. */
bool describe_table(table_reader *reader, const table_request *request, row_selection training,
                    schema *meaning);

#endif
