/* UTF-8 names: how they are compared, and how they are shown. */
#ifndef EXAMPLES_TRAIN_FILES_TEXT_H
#define EXAMPLES_TRAIN_FILES_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* The longest name of a column, a category or a class, in bytes. */
#define MAX_NAME_BYTES 255

/* Room for a name in either letter case. */
typedef struct name_text {
    char text[2 * MAX_NAME_BYTES + 8];
} name_text;

bool is_utf8(const char *bytes, size_t length);
bool is_one_character(const char *name);

/* Whether two letters in a row are of another script than the Latin one. */
bool has_non_latin_word(const char *bytes, size_t length);

/* Cut to MAX_NAME_BYTES, and in Unicode's composed form (NFC). */
name_text normalised(const char *name);

/* The same in lower case and with plain spaces, to compare names. */
name_text folded(const char *name);

/* The start of any bytes, or of a name, made safe to show on a terminal. */
name_text excerpt(const char *bytes, size_t length);
name_text printable(const char *name);

#endif
