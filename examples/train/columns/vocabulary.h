/* The classes of a label, or the categories of a column. "1" and "1.0" are one entry, and so are
 * "Cat" and "cat", or two Unicode forms of "é", but not "A" and "a". All zeros is an empty one. */
#ifndef EXAMPLES_TRAIN_COLUMNS_VOCABULARY_H
#define EXAMPLES_TRAIN_COLUMNS_VOCABULARY_H

#include "examples/train/files/names.h"

#define NOT_FOUND (-1)

/* An entry has the same index in both lists. */
typedef struct vocabulary {
    name_list names;
    name_list keys;
} vocabulary;

/* The entry's index, or NOT_FOUND. */
int64_t vocabulary_find(const vocabulary *words, const char *spelling);
const char *vocabulary_name(const vocabulary *words, int64_t index);

/* Appends a spelling as an entry's name: composed, or for a number like 1.0e+00, its value. */
bool vocabulary_add(vocabulary *words, const char *spelling);

/* Appends a name as it is. */
bool vocabulary_restore(vocabulary *words, const char *name);

/* Numbers go by value, so 0 to n - 1 are their own indices, and words by the alphabet. */
bool vocabulary_sort(vocabulary *words);
void vocabulary_free(vocabulary *words);

#endif
