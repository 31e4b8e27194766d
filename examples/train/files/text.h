/* Text in whatever encoding it was saved, as UTF-8. */
#ifndef EXAMPLES_TRAIN_FILES_TEXT_H
#define EXAMPLES_TRAIN_FILES_TEXT_H

#include "examples/train/files/bytes.h"

#include <stdint.h>

/* The longest name of a column or a class, in bytes. */
#define MAX_NAME_BYTES 255

/* Room for a name in either letter case. */
typedef struct name_text {
    char text[2 * MAX_NAME_BYTES + 8];
} name_text;

/* Reads UTF-8, UTF-16 and UTF-32, and takes anything else for Windows-1252. `text` has no byte
 * order mark and no NUL, and may point into `file`. Call bytes_free on it also after a failure. */
bool decode_text(const file_bytes *file, file_bytes *text);

/* Moves past one character and returns it, or past one byte and returns -1 if that is not UTF-8. */
int32_t next_character(const char **cursor, const char *end);

/* In lower case, to compare names. */
name_text folded(const char *name);

/* The start of any bytes, made safe to show on a terminal. */
name_text excerpt(const char *bytes, size_t length);

#endif
