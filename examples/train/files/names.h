/* A list of names that can also be searched. All zeros is the empty list. */
#ifndef EXAMPLES_TRAIN_FILES_NAMES_H
#define EXAMPLES_TRAIN_FILES_NAMES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct name_entry {
    const char *text;
    int64_t index;
    int64_t origin; /* where it was first seen: a line, a row or a column */
    bool repeated;  /* set on the first entry with this text */
} name_entry;

typedef struct name_list {
    int64_t count;
    int64_t capacity;
    name_entry **entries;
    void *tree;
} name_list;

/* Copies the text. A name may repeat. */
bool names_append(name_list *list, const char *text, int64_t origin);

/* The first entry with that text, or NULL. */
const name_entry *names_find(const name_list *list, const char *text);

void names_free(name_list *list);

#endif
