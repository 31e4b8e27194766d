/* Reads rows from whatever --data or --test names. Tables start as all zeros, and the caller frees
 * them also after a failure. */
#ifndef EXAMPLES_TRAIN_SOURCE_H
#define EXAMPLES_TRAIN_SOURCE_H

#include "examples/train/files/table.h"
#include "examples/train/options.h"

#include <limits.h>

/* Which of a folder's two sets is wanted. A file is the same for both. */
typedef enum data_part { PART_TRAIN, PART_TEST } data_part;

table_request request_for(const train_options *options);
bool is_folder(const char *path);

/* For FEATURES.npy,LABELS.npy, copies the first name and returns the second. Otherwise NULL. */
const char *split_pair(const char *source, char first[PATH_MAX]);

bool read_source(const char *source, data_part part, const table_request *request, table *content);

/* Ten classes that no linear model can tell apart; the same on every run. */
bool generate_rows(data_part part, const table_request *request, table *content);

#endif
