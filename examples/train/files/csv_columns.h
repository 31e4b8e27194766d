/* Decides what each column of a table is for. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_COLUMNS_H
#define EXAMPLES_TRAIN_FILES_CSV_COLUMNS_H

#include "examples/train/files/csv_layout.h"

/* A role of 0 or more is a feature's index. */
enum { ROLE_LABEL = -1, ROLE_UNUSED = -2, ROLE_EMPTY = -3 };

/* Fills a role for each cell of the head, and the table's scheme and label column. */
bool assign_roles(const char *path, const csv_layout *layout, const table_request *request,
                  int64_t *roles, table *content);

#endif
