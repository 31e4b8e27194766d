/* The words that programs write for a missing value, and for true and false. */
#ifndef EXAMPLES_TRAIN_FILES_WORDS_H
#define EXAMPLES_TRAIN_FILES_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a value is empty or marks a gap. Among text only the usual spellings do, since "Na" and
 * "None" may well be categories. */
bool is_gap(const char *text, size_t length);
bool is_gap_among_text(const char *text, size_t length);

/* Single letters tell which pair they are from: in one column, "t" and "y" are two categories. */
typedef enum letter_pair { NO_LETTERS = 0, LETTERS_T_F = 1, LETTERS_Y_N = 2 } letter_pair;

typedef struct boolean {
    bool value;
    letter_pair letters;
} boolean;

bool parse_boolean(const char *text, size_t length, boolean *result);

#endif
