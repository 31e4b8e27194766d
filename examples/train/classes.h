/* Turns labels, however they are spelt, into class indices. */
#ifndef EXAMPLES_TRAIN_CLASSES_H
#define EXAMPLES_TRAIN_CLASSES_H

#include "examples/train/files/table.h"

/* Numbers are ordered by value, so 0 to n - 1 keep theirs, and words by the alphabet. "1" and "1.0"
 * are one class, and so are "Cat" and "cat", but not "A" and "a". Both tables' labels become
 * indices into `classes`. `test` may have no rows. */
bool number_classes(table *train, table *test, name_list *classes);

/* Whether a label is a whole number of at most 15 digits. */
bool is_whole_number(const char *spelling, double *value);

#endif
