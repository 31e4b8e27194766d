/* IDX: two zero bytes, the type, the rank, each dimension in 32 bits, and the values. All numbers
 * are big-endian. */
#include "examples/common/program.h"
#include "examples/train/files/array.h"

static const struct {
    uint8_t code;
    element_kind kind;
    size_t bytes;
} types[] = {
    {0x08, ELEMENT_UNSIGNED, 1}, {0x09, ELEMENT_SIGNED, 1}, {0x0B, ELEMENT_SIGNED, 2},
    {0x0C, ELEMENT_SIGNED, 4},   {0x0D, ELEMENT_FLOAT, 4},  {0x0E, ELEMENT_FLOAT, 8},
};

static bool read_magic(const uint8_t magic[4], array *result) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].code == magic[2]) {
            *result = (array){
                .kind = types[i].kind,
                .element_bytes = types[i].bytes,
                .big_endian = true,
                .divisor = types[i].kind == ELEMENT_UNSIGNED ? 255 : 1, /* they are pixels */
                .rank = magic[3],
            };
            return magic[0] == 0 && magic[1] == 0 && magic[3] > 0 && magic[3] <= MAX_ARRAY_RANK;
        }
    }
    return false;
}

bool parse_idx(const file_bytes *file, array *result) {
    const uint8_t *bytes = (const uint8_t *)file->data;
    if (file->size >= 4 && !read_magic(bytes, result)) {
        return FAIL("%s: not an IDX file: it starts with the bytes %02x %02x %02x %02x", file->path,
                    bytes[0], bytes[1], bytes[2], bytes[3]);
    }
    if (file->size < 4 || file->size < 4 + 4 * (size_t)result->rank) {
        return FAIL("%s: the file ends before its IDX header does", file->path);
    }
    size_t offset = 4;
    for (int axis = 0; axis < result->rank; axis++, offset += 4) {
        result->dims[axis] = (int64_t)read_unsigned(bytes + offset, 4, true);
    }
    return array_attach(result, file, offset);
}
