/* Some of a file's rows, in its order. */
#ifndef EXAMPLES_TRAIN_COLUMNS_SELECTION_H
#define EXAMPLES_TRAIN_COLUMNS_SELECTION_H

#include <stdint.h>

typedef struct row_selection {
    int64_t count;
    int64_t *rows; /* NULL for all */
} row_selection;

static inline int64_t selected_row(row_selection selection, int64_t index) {
    return selection.rows ? selection.rows[index] : index;
}

#endif
