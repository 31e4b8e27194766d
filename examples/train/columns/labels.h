/* A file's labels as they are spelt, before they are classes. */
#ifndef EXAMPLES_TRAIN_COLUMNS_LABELS_H
#define EXAMPLES_TRAIN_COLUMNS_LABELS_H

#include "examples/train/columns/reader.h"
#include "examples/train/files/array.h"

/* Starts as all zeros. Call labels_free also after a failure. */
typedef struct label_list {
    name_list spellings; /* an entry's origin is its first line, or its first row in an array */
    int64_t rows;
    int32_t *of_row;  /* an index into `spellings`, and after number_classes, a class */
    bool categorical; /* any spelling is a class */

    /* For messages. The column counts from 1, and is 0 for an array. */
    const char *path;
    int64_t column;
} label_list;

bool labels_from_table(table_reader *reader, label_list *labels);

/* `encoding` is that of byte strings, or NULL to find it out. */
bool labels_from_array(const array *source, const char *encoding, label_list *labels);

/* An IDX label is its class's index, so the classes below the largest exist, with rows or not. */
bool add_unused_indices(label_list *labels);

void labels_free(label_list *labels);

/* Both print a message about a label that names its place. The second is false. */
void mention_label(const label_list *labels, const name_entry *label, const char *remark);
bool refuse_label(const label_list *labels, const name_entry *label, const char *fault);

#endif
