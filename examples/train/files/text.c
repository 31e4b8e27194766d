#include "examples/train/files/text.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#define EXCERPT_BYTES 60
#define MOST_DECOMPOSED (4 * MAX_NAME_BYTES) /* a character falls into at most four */

/* Moves past one character and returns it, or past one byte and returns -1 if that is not UTF-8. */
static int32_t next_character(const char **cursor, const char *end) {
    int32_t character = -1;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)*cursor, end - *cursor, &character);
    *cursor += length > 0 ? length : 1;
    return character;
}

bool is_utf8(const char *bytes, size_t length) {
    for (const char *end = bytes + length; bytes < end;) {
        if ((unsigned char)*bytes < 0x80) {
            bytes++;
        } else if (next_character(&bytes, end) < 0) {
            return false;
        }
    }
    return true;
}

bool is_one_character(const char *name) {
    next_character(&name, name + strlen(name));
    return *name == '\0';
}

bool has_non_latin_word(const char *bytes, size_t length) {
    int letters = 0;
    for (const char *end = bytes + length; bytes < end && letters < 2;) {
        int32_t character = next_character(&bytes, end);
        utf8proc_category_t kind = utf8proc_category(character);
        bool is_latin = character < 0x370 || (character >= 0x1E00 && character < 0x1F00);
        bool is_letter = kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO;
        letters = is_letter && !is_latin ? letters + 1 : 0;
    }
    return letters == 2;
}

static int32_t fold_character(int32_t character) {
    bool is_space = utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
    return is_space ? ' ' : utf8proc_tolower(utf8proc_toupper(character));
}

static name_text composed(const char *name, bool lower) {
    name_text result = {""};
    size_t length = strnlen(name, MAX_NAME_BYTES);
    size_t ascii = 0; /* most names need no more than this */
    for (; ascii < length && (unsigned char)name[ascii] < 0x80; ascii++) {
        result.text[ascii] = (char)(lower ? tolower((unsigned char)name[ascii]) : name[ascii]);
    }
    if (ascii == length) {
        return result;
    }
    char whole[MAX_NAME_BYTES]; /* with "?" for what the cut, or anything else, has broken */
    memcpy(whole, name, length);
    for (const char *cursor = name; cursor < name + length;) {
        if (next_character(&cursor, name + length) < 0) {
            whole[cursor - name - 1] = '?';
        }
    }
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    int32_t characters[MOST_DECOMPOSED];
    utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)whole, (utf8proc_ssize_t)length,
                                                characters, MOST_DECOMPOSED, nfc);
    count = utf8proc_normalize_utf32(characters, count, nfc);

    size_t used = 0;
    for (utf8proc_ssize_t i = 0; i < count && used <= 2 * MAX_NAME_BYTES; i++) {
        int32_t next = lower ? fold_character(characters[i]) : characters[i];
        used += (size_t)utf8proc_encode_char(next, (uint8_t *)result.text + used);
    }
    result.text[used] = '\0';
    return result;
}

name_text normalised(const char *name) {
    return composed(name, false);
}

name_text folded(const char *name) {
    return composed(name, true);
}

name_text excerpt(const char *bytes, size_t length) {
    name_text result = {""};
    const char *cursor = bytes;
    size_t used = 0;
    while (cursor < bytes + length && used < EXCERPT_BYTES) {
        const char *start = cursor;
        int32_t character = next_character(&cursor, bytes + length);
        if (character < ' ' || (character >= 0x7F && character < 0xA0) ||
            (character | 1) == 0xFFFF) {
            result.text[used++] = character == '\t' ? ' ' : '?';
        } else {
            memcpy(result.text + used, start, (size_t)(cursor - start));
            used += (size_t)(cursor - start);
        }
    }
    if (cursor < bytes + length) {
        memcpy(result.text + used, "...", sizeof "...");
    }
    return result;
}

name_text printable(const char *name) {
    return excerpt(name, strlen(name));
}
