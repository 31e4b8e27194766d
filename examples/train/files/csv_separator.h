/* Finds out what separates a table's cells. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_SEPARATOR_H
#define EXAMPLES_TRAIN_FILES_CSV_SEPARATOR_H

#include "examples/train/files/bytes.h"
#include "examples/train/files/csv_sample.h"

/* A cursor at the first record. */
csv_cursor choose_separator(const file_bytes *text, csv_clues clues);

/* Decimal commas are usual with semicolons, and points with the other separators. */
char usual_decimal_mark(char separator);

#endif
