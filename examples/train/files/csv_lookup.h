/* Finds the columns that the command line names. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_LOOKUP_H
#define EXAMPLES_TRAIN_FILES_CSV_LOOKUP_H

#include "examples/train/files/csv.h"

/* Sets `place`, to NO_PLACE if the header has no such name. A name in the very same letter case
 * wins over the others. False if two columns have it. */
bool find_named_column(const csv_file *table, const char *flag_name, const char *name,
                       int64_t *place);

/* By name or by number, and it must be there. */
bool find_column(const csv_file *table, const char *flag_name, const char *given, int64_t *place);

/* Sets `chosen` at the place of each column in the lists, which are separated by commas. */
bool find_listed_columns(const csv_file *table, const char *flag_name, const flag_texts *lists,
                         bool *chosen);

/* Complains that --label is missing, and returns false. */
bool ask_for_label(const csv_file *table);

#endif
