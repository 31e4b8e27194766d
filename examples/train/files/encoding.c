#include "examples/train/files/encoding.h"

#include "examples/common/program.h"
#include "examples/train/files/text.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <uchardet.h>

#define END_OF_FILE_MARK '\x1a' /* old Windows programs append it */
#define LEAD_BYTES 64
#define PIECE_BYTES (1 << 18)

static encoding_name named(const char *text) {
    encoding_name name;
    snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

/* Converts as much as is valid, and returns how many bytes of the file that was, or -1. */
static int64_t convert(const file_bytes *file, const char *encoding, file_bytes *text) {
    size_t room = 4 * file->size; /* what stays unused is never touched */
    text->buffer = allocate((int64_t)room, 1);
    iconv_t converter = text->buffer ? iconv_open("UTF-8", encoding) : (iconv_t)-1;
    if (converter == (iconv_t)-1) {
        return -1;
    }
    char *from = (char *)file->data;
    char *to = text->buffer;
    size_t left = file->size;
    iconv(converter, &from, &left, &to, &room);
    iconv(converter, NULL, NULL, &to, &room); /* some hold a letter back, in case of an accent */
    iconv_close(converter);
    text->data = text->buffer;
    text->size = (size_t)(to - text->buffer);
    return (int64_t)(file->size - left);
}

/* uchardet is slow, so it gets a piece, from shortly before the first byte that tells anything. */
static file_bytes telling_piece(const file_bytes *file) {
    size_t start = 0;
    while (start < file->size && (unsigned char)file->data[start] < 0x80) {
        start++;
    }
    start -= start < LEAD_BYTES ? start : LEAD_BYTES;
    size_t left = file->size - start;
    return (file_bytes){file->path, file->data + start,
                        .size = left < PIECE_BYTES ? left : PIECE_BYTES};
}

static encoding_name ask_uchardet(const file_bytes *piece) {
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, piece->data, piece->size);
    uchardet_data_end(detector);
    encoding_name answer = named(uchardet_get_charset(detector));
    uchardet_delete(detector);
    return answer;
}

bool is_code_page(const char *encoding) {
    return strncasecmp(encoding, "UTF", 3) != 0 && strncasecmp(encoding, "UCS", 3) != 0;
}

/* A table has enough words for uchardet to tell scripts apart, but not the code pages of the Latin
 * one: it takes "élan" in Windows-1252 for "Úlan" in IBM852. */
static bool is_convincing(const file_bytes *piece, const char *answer) {
    file_bytes text = {0};
    bool convincing =
        !is_code_page(answer) || (answer[0] != '\0' && convert(piece, answer, &text) > 0 &&
                                  has_non_latin_word(text.data, text.size));
    bytes_free(&text);
    return convincing;
}

/* uchardet is not asked what it gets wrong: UTF-16 with no mark, and UTF-8 with few accents. */
encoding_name name_encoding(const file_bytes *file, const char *code_page) {
    encoding_name answer;
    file_bytes piece = {0};
    if (file->size >= 2 && (file->data[0] == '\0') != (file->data[1] == '\0')) {
        answer = named(file->data[0] == '\0' ? "UTF-16BE" : "UTF-16LE");
    } else if (is_utf8(file->data, file->size)) {
        return named("UTF-8");
    } else {
        piece = telling_piece(file);
        answer = ask_uchardet(&piece);
    }
    encoding_name chosen = is_convincing(&piece, answer.text) ? answer : named(WESTERN_CODE_PAGE);
    if (code_page[0] != '\0' && (is_code_page(chosen.text) || strcmp(chosen.text, "UTF-8") == 0)) {
        chosen = named(code_page);
    }
    bool differs = !strstr("ASCII", answer.text) && strcmp(answer.text, chosen.text) != 0;
    complain("%s is read as %s; if that garbles its text, give --encoding%s%s", file->path,
             printable(chosen.text).text, differs ? ", perhaps " : "", differs ? answer.text : "");
    return chosen;
}

static bool convert_all(const file_bytes *file, const char *encoding, file_bytes *text) {
    int64_t valid = convert(file, encoding, text);
    if (valid < 0) {
        return text->buffer &&
               FAIL("%s: this system has no encoding called '%s'; iconv --list names them",
                    file->path, printable(encoding).text);
    }
    if ((size_t)valid < file->size) {
        return FAIL("%s: byte %zu is not valid in %s; give --encoding, or save it as UTF-8",
                    file->path, (size_t)valid + 1, printable(encoding).text);
    }
    return is_utf8(text->data, text->size) ||
           FAIL("%s is not text: it holds characters that Unicode lacks", file->path);
}

bool decode_text(const file_bytes *file, const char *encoding, file_bytes *text) {
    *text = (file_bytes){.path = file->path, .data = file->data, .size = file->size};
    bool ready = strcasecmp(encoding, "UTF-8") == 0 && is_utf8(file->data, file->size);
    if (!ready && !convert_all(file, encoding, text)) {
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
