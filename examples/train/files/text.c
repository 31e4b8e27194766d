#include "examples/train/files/text.h"

#include "examples/common/program.h"

#include <iconv.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define EXCERPT_BYTES 60
#define END_OF_FILE_MARK '\x1a' /* old Windows programs append it */

static locale_t unicode_locale(void) {
    static locale_t locale;
    if (!locale) {
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    }
    return locale ? locale : LC_GLOBAL_LOCALE;
}

int32_t next_character(const char **cursor, const char *end) {
    if ((unsigned char)**cursor < 0x80) {
        return *(*cursor)++;
    }
    wchar_t character = 0;
    mbstate_t state = {0};
    locale_t previous = uselocale(unicode_locale());
    size_t length = mbrtowc(&character, *cursor, (size_t)(end - *cursor), &state);
    uselocale(previous);
    bool valid = length <= 4 && character <= 0x10FFFF;
    *cursor += valid ? length : 1;
    return valid ? character : -1;
}

name_text folded(const char *name) {
    name_text result = {""};
    size_t used = 0;
    const char *end = name + strnlen(name, MAX_NAME_BYTES);
    locale_t previous = uselocale(unicode_locale());
    while (name < end) {
        mbstate_t state = {0};
        int32_t character = next_character(&name, end);
        wint_t lower = towlower(towupper(character < 0 ? L'?' : (wint_t)character));
        size_t length = wcrtomb(result.text + used, (wchar_t)lower, &state);
        used += length <= 4 ? length : 0;
    }
    uselocale(previous);
    return result;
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
            result.text[used++] = '?';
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

static bool is_utf8(const file_bytes *file) {
    const char *end = file->data + file->size;
    for (const char *cursor = file->data; cursor < end;) {
        if (next_character(&cursor, end) < 0) {
            return false;
        }
    }
    return true;
}

/* NULL for UTF-8. Without a mark, UTF-16 shows by the zero half of its first character. */
static const char *find_encoding(const file_bytes *file) {
    if (bytes_start_with(file, "\xff\xfe\0\0", 4) || bytes_start_with(file, "\0\0\xfe\xff", 4)) {
        return "UTF-32";
    }
    if (bytes_start_with(file, "\xff\xfe", 2) || bytes_start_with(file, "\xfe\xff", 2)) {
        return "UTF-16";
    }
    if (file->size >= 2 && (file->data[0] == '\0') != (file->data[1] == '\0')) {
        return file->data[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
    }
    return is_utf8(file) ? NULL : "WINDOWS-1252";
}

static bool convert(const file_bytes *file, const char *encoding, file_bytes *text) {
    size_t room = 3 * file->size; /* what stays unused is never touched */
    text->buffer = allocate((int64_t)room, 1);
    if (!text->buffer) {
        return false;
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return FAIL("%s: this system cannot read %s; save it as UTF-8", file->path, encoding);
    }
    char *from = (char *)file->data;
    char *to = text->buffer;
    size_t left = file->size;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    text->data = text->buffer;
    text->size = (size_t)(to - text->buffer);
    return left == 0 || FAIL("%s: byte %zu is not valid in UTF-8 or %s; save it as UTF-8 text",
                             file->path, file->size - left + 1, encoding);
}

bool decode_text(const file_bytes *file, file_bytes *text) {
    *text = (file_bytes){.path = file->path, .data = file->data, .size = file->size};
    if (bytes_start_with(file, "PK\3\4", 4) || bytes_start_with(file, "\xd0\xcf\x11\xe0", 4)) {
        return FAIL("%s is a workbook or an archive; save the table as CSV", file->path);
    }
    const char *encoding = find_encoding(file);
    if (encoding && !convert(file, encoding, text)) {
        return false;
    }
    while (bytes_start_with(text, "\xef\xbb\xbf", 3)) {
        text->data += 3;
        text->size -= 3;
    }
    if (text->size > 0 && text->data[text->size - 1] == END_OF_FILE_MARK) {
        text->size--;
    }
    return !memchr(text->data, '\0', text->size) ||
           FAIL("%s is not text: it holds zero bytes", file->path);
}
