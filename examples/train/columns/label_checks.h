/* Looks for labels that are mistakes rather than classes. */
#ifndef EXAMPLES_TRAIN_COLUMNS_LABEL_CHECKS_H
#define EXAMPLES_TRAIN_COLUMNS_LABEL_CHECKS_H

#include "examples/train/columns/labels.h"

/* Refuses gaps, fractions, and words among numbers. What is among `known` is no gap. */
bool labels_make_sense(const label_list *labels, const vocabulary *known);

#endif
