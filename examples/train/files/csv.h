/* Tables saved as text: CSV, TSV and their regional forms. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_H
#define EXAMPLES_TRAIN_FILES_CSV_H

#include "examples/train/files/table.h"

/* `content` starts as all zeros. Call table_free also after a failure. */
bool parse_csv(const file_bytes *file, const table_request *request, table *content);

#endif
