/* Numbers as spreadsheets write them: with a decimal point or comma, and thousands grouped. */
#ifndef EXAMPLES_TRAIN_FILES_NUMBER_H
#define EXAMPLES_TRAIN_FILES_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct number {
    double value;
    char mark;      /* the decimal mark that it has or implies; 0 if none */
    bool ambiguous; /* as 1,234 is: its mark, taken for a decimal one, may group thousands */
} number;

/* Whether all of the text is a decimal number. `mark` is '.', ',' or 0 to find it out. */
bool parse_number(const char *text, size_t length, char mark, number *result);

/* Whether it is a number in a spreadsheet's dress, such as $5, 5% or (5). */
bool is_formatted_number(const char *text, size_t length);

/* Whether a name is a number, or a whole one, with at most 15 digits before its mark. */
bool is_plain_number(const char *spelling, double *value);
bool is_whole_number(const char *spelling, double *value);

#endif
