/* The format: two zero bytes, the type, the rank, each dimension in 32 bits, and the values. All
 * numbers are big-endian. */
#include "examples/train/idx_file.h"

#include "examples/common/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef struct reader {
    const char *path;
    gzFile file;
} reader;

typedef union float_bits {
    uint32_t bits;
    float value;
} float_bits;

typedef union double_bits {
    uint64_t bits;
    double value;
} double_bits;

static size_t value_size(idx_type type) {
    switch (type) {
    case IDX_U8:
    case IDX_I8:
        return 1;
    case IDX_I16:
        return 2;
    case IDX_I32:
    case IDX_F32:
        return 4;
    case IDX_F64:
        return 8;
    }
    return 0;
}

static uint64_t big_endian(const uint8_t *bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = value << 8 | bytes[i];
    }
    return value;
}

/* Reads up to `wanted` bytes. Reaching the end is no failure, unless the gzip stream is cut off. */
static bool read_some(const reader *from, uint8_t *bytes, size_t wanted, size_t *got) {
    int code = Z_OK;
    *got = gzfread(bytes, 1, wanted, from->file);
    gzerror(from->file, &code);
    switch (code) {
    case Z_OK:
        return true;
    case Z_ERRNO:
    case Z_MEM_ERROR:
        return FAIL("%s: cannot be read: %s", from->path, strerror(errno));
    case Z_BUF_ERROR:
        return FAIL("%s: the gzip data is cut short", from->path);
    default:
        return FAIL("%s: the gzip data is damaged", from->path);
    }
}

static bool read_header_word(const reader *from, uint8_t word[4]) {
    size_t got = 0;
    if (!read_some(from, word, 4, &got)) {
        return false;
    }
    return got == 4 || FAIL("%s: the file ends before its IDX header does", from->path);
}

static bool read_dimensions(const reader *from, int rank, idx_array *array) {
    int64_t values = 1;
    for (int axis = 0; axis < rank; axis++) {
        uint8_t word[4];
        if (!read_header_word(from, word)) {
            return false;
        }
        int64_t length = (int64_t)big_endian(word, 4);
        if (length == 0) {
            return FAIL("%s: it holds no values: dimension %d is 0", from->path, axis + 1);
        }
        if (length > IDX_MAX_VALUES / values) {
            return FAIL("%s: its header declares more than the limit of %" PRId64 " values",
                        from->path, IDX_MAX_VALUES);
        }
        values *= length;
        if (axis == 0) {
            array->rows = length;
        }
        array->columns = values / array->rows;
    }
    return true;
}

static bool read_header(const reader *from, idx_array *array) {
    uint8_t magic[4];
    if (!read_header_word(from, magic)) {
        return false;
    }
    array->type = (idx_type)magic[2];
    if (magic[0] != 0 || magic[1] != 0 || value_size(array->type) == 0 || magic[3] == 0) {
        return FAIL("%s: not an IDX file: it starts with the bytes %02x %02x %02x %02x", from->path,
                    magic[0], magic[1], magic[2], magic[3]);
    }
    return read_dimensions(from, magic[3], array);
}

/* Memory grows with the data that is really there, so a false header costs little. */
static bool read_values(const reader *from, idx_array *array) {
    size_t total = (size_t)(array->rows * array->columns) * value_size(array->type);
    for (size_t held = 0; held < total;) {
        size_t capacity = 2 * held + (1U << 20);
        capacity = capacity < total ? capacity : total;
        uint8_t *grown = realloc(array->bytes, capacity);
        if (!grown) {
            return FAIL("%s: out of memory for %zu bytes", from->path, capacity);
        }
        array->bytes = grown;
        size_t got = 0;
        if (!read_some(from, grown + held, capacity - held, &got)) {
            return false;
        }
        held += got;
        if (held < capacity) {
            return FAIL(
                "%s: it is cut short: its header declares %zu bytes of values, and %zu follow",
                from->path, total, held);
        }
    }
    return true;
}

/* Reading past the last value also makes zlib verify the checksum. */
static bool read_end(const reader *from) {
    uint8_t extra = 0;
    size_t got = 0;
    if (!read_some(from, &extra, 1, &got)) {
        return false;
    }
    return got == 0 || FAIL("%s: it holds more values than its header declares", from->path);
}

bool idx_read(const char *path, idx_array *array) {
    reader from = {path, gzopen(path, "rb")};
    if (!from.file) {
        return FAIL("%s: cannot be opened: %s", path, strerror(errno));
    }
    bool complete = read_header(&from, array) && read_values(&from, array) && read_end(&from);
    gzclose(from.file);
    return complete;
}

double idx_value(const idx_array *array, int64_t index) {
    size_t size = value_size(array->type);
    uint64_t bits = big_endian(array->bytes + (size_t)index * size, size);
    switch (array->type) {
    case IDX_U8:
        break;
    case IDX_I8:
        return (int8_t)bits;
    case IDX_I16:
        return (int16_t)bits;
    case IDX_I32:
        return (int32_t)bits;
    case IDX_F32:
        return (float_bits){.bits = (uint32_t)bits}.value;
    case IDX_F64:
        return (double_bits){.bits = bits}.value;
    }
    return (double)bits;
}
