/* NumPy's .npy: a magic string, a version, the header's length, a header such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } and the values. */
#include "examples/common/program.h"
#include "examples/train/files/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define LONGEST_HEADER 10000 /* NumPy's own limit */
#define LONGEST_STRING 4096

static const char *skip_spaces(const char *cursor) {
    return cursor + strspn(cursor, " \t\n");
}

/* What follows "'key':", or "" if the header has no such key. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found || !(found[strlen(key)] == '\'' || found[strlen(key)] == '"')) {
        return "";
    }
    const char *colon = skip_spaces(found + strlen(key) + 1);
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

static bool read_type(const char *value, array *result) {
    if (strlen(value) < 5 || !strchr("'\"", value[0]) || !strchr("<>|", value[1]) ||
        !isdigit((unsigned char)value[3])) {
        return false;
    }
    char *end = NULL;
    unsigned long size = strtoul(value + 3, &end, 10);
    if (*end != value[0] || size == 0 || size > LONGEST_STRING) {
        return false;
    }
    result->big_endian = value[1] == '>';
    result->kind = value[2] == 'b' ? ELEMENT_UNSIGNED : (element_kind)value[2];
    result->element_bytes = result->kind == ELEMENT_UTF32 ? 4 * size : size;
    bool word_sized = size == 2 || size == 4 || size == 8;
    switch (result->kind) {
    case ELEMENT_UNSIGNED:
    case ELEMENT_SIGNED:
        return size == 1 || word_sized;
    case ELEMENT_FLOAT:
        return word_sized;
    case ELEMENT_BYTES:
    case ELEMENT_UTF32:
        return true;
    }
    return false;
}

static bool read_order(const char *value, array *result) {
    result->fortran_order = strncmp(value, "True", 4) == 0;
    return result->fortran_order || strncmp(value, "False", 5) == 0;
}

static bool read_shape(const char *cursor, array *result) {
    if (*cursor != '(') {
        return false;
    }
    cursor = skip_spaces(cursor + 1);
    while (isdigit((unsigned char)*cursor) && result->rank < MAX_ARRAY_RANK) {
        char *end = NULL;
        result->dims[result->rank++] = strtoll(cursor, &end, 10);
        cursor = skip_spaces(end + (*end == 'L')); /* Python 2 marked its long integers */
        if (*cursor != ',') {
            break;
        }
        cursor = skip_spaces(cursor + 1);
    }
    return *cursor == ')' && result->rank > 0;
}

static bool read_header(const char *path, const char *header, array *result) {
    *result = (array){.divisor = 1};
    if (!read_order(value_of(header, "fortran_order"), result) ||
        !read_shape(value_of(header, "shape"), result)) {
        return FAIL("%s: its header describes no array of rows: %s", path,
                    excerpt(header, strlen(header)).text);
    }
    const char *type = value_of(header, "descr");
    return read_type(type, result) ||
           FAIL("%s: the type %s is not read; convert it with astype(float) or astype(str)", path,
                excerpt(type, strcspn(type, ",")).text);
}

static bool parse_header(const file_bytes *file, array *result, size_t *header_bytes) {
    if (!bytes_start_with(file, MAGIC, MAGIC_BYTES)) {
        return FAIL("%s: not a .npy file; write it with numpy.save", file->path);
    }
    size_t start = bytes_start_with(file, MAGIC "\1", MAGIC_BYTES + 1) ? 10 : 12;
    size_t length = file->size < start ? 0 : read_unsigned(file->data + 8, start - 8, false);
    if (file->size < start + length) {
        return FAIL("%s: the file ends before its .npy header does", file->path);
    }
    if (file->data[MAGIC_BYTES] < 1 || file->data[MAGIC_BYTES] > 3 || length > LONGEST_HEADER) {
        return FAIL("%s: its .npy header is too long, or of an unknown version", file->path);
    }
    char header[LONGEST_HEADER + 1];
    memcpy(header, file->data + start, length);
    header[length] = '\0';
    *header_bytes = start + length;
    return read_header(file->path, header, result);
}

bool parse_npy(const file_bytes *file, array *result) {
    size_t header_bytes = 0;
    return parse_header(file, result, &header_bytes) && array_attach(result, file, header_bytes);
}

bool parse_flat_npy(const file_bytes *file, array *result) {
    size_t header_bytes = 0;
    if (!parse_header(file, result, &header_bytes)) {
        return false;
    }
    int64_t *count = &result->dims[0];
    for (; result->rank > 1; result->rank--) {
        int64_t size = result->dims[result->rank - 1];
        if (result->fortran_order && *count > 1 && size > 1) {
            return FAIL("%s: it is in Fortran order; save its ravel()", file->path);
        }
        if (__builtin_mul_overflow(*count, size, count)) {
            return FAIL("%s: its header declares more values than a file can hold", file->path);
        }
    }
    result->is_flat = true;
    return array_attach(result, file, header_bytes);
}
