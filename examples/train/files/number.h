/* Numbers as spreadsheets write them: with a decimal point or comma, and thousands grouped. */
#ifndef EXAMPLES_TRAIN_FILES_NUMBER_H
#define EXAMPLES_TRAIN_FILES_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct number {
    double value;
    char mark; /* the decimal mark that it has or implies; 0 if none */
    bool
        ambiguous; /* as 1,234 is, whose mark was taken for a decimal one but may group thousands */
} number;

/* Whether all of the text is a decimal number. `mark` is '.', ',' or 0 to find it out. */
bool parse_number(const char *text, size_t length, char mark, number *result);

/* Whether the text is one of the words, such as NA, that programs write for a missing number. */
bool marks_missing_value(const char *text);

#endif
