/* Turns labels, however they are spelt, into class indices. */
#ifndef EXAMPLES_TRAIN_COLUMNS_CLASSES_H
#define EXAMPLES_TRAIN_COLUMNS_CLASSES_H

#include "examples/train/columns/labels.h"

/* Makes the classes, in order, and turns both lists' labels into them. `test` may have no rows.
 *
 * If there are classes already, as for --init, those keep their places. New ones take over those
 * of classes with no rows, if there are as many of each, and otherwise come last. */
bool number_classes(label_list *train, label_list *test, vocabulary *classes);

/* Turns labels into the given classes, and refuses any other. */
bool apply_classes(label_list *labels, const vocabulary *classes);

#endif
