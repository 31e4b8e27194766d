/* Text in whatever encoding it was saved, as UTF-8: uchardet names it, and iconv converts it. */
#ifndef EXAMPLES_TRAIN_FILES_ENCODING_H
#define EXAMPLES_TRAIN_FILES_ENCODING_H

#include "examples/train/files/bytes.h"

#define WESTERN_CODE_PAGE "WINDOWS-1252"

/* As iconv spells it. */
typedef struct encoding_name {
    char text[40];
} encoding_name;

/* Says so unless it is UTF-8. `code_page`, unless it is empty, serves for what is not Unicode. */
encoding_name name_encoding(const file_bytes *file, const char *code_page);
bool is_code_page(const char *encoding);

/* `text` has no byte order mark and no NUL, and may point into `file`. Call bytes_free on it also
 * after a failure. */
bool decode_text(const file_bytes *file, const char *encoding, file_bytes *text);

#endif
