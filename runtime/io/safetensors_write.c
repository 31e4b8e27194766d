/* Laying out a file. The same arrays and metadata always give the same bytes. */
#include "runtime/base/memory.h"
#include "runtime/io/printable.h"
#include "runtime/io/safetensors.h"

#include <string.h>

enum { WIDEST_BYTES = 8 };

typedef struct layout {
    json_t *header;
    char *text;       /* the header's length, the header, and spaces up to the widest element */
    dp_piece *pieces; /* that text, and then the arrays */
    int32_t piece_count;
    int64_t data_bytes;
} layout;

static dp_status no_memory(void) {
    return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the header");
}

/* Adds `text`, or if that is NULL takes over `value`. Packing tells bad text from lack of memory.
 */
static dp_status put(json_t *object, const char *key, json_t *value, const char *text) {
    json_error_t error;
    json_t *pair = text != NULL ? json_pack_ex(&error, 0, "{ss}", key, text)
                                : json_pack_ex(&error, 0, "{so}", key, value);
    bool repeated = json_object_get(object, key) != NULL;
    bool packed = pair != NULL;
    int failed = json_object_update_new(object, pair);
    DP_REQUIRE(packed || json_error_code(&error) != json_error_invalid_utf8,
               "\"%s\" or its value is not UTF-8", dp_printable(key).text);
    DP_REQUIRE(!repeated, "\"%s\" would be in the file twice", dp_printable(key).text);
    return failed ? no_memory() : DP_OK;
}

static dp_status add_metadata(layout *file, const dp_metadata *metadata, int64_t count) {
    DP_TRY(put(file->header, DP_METADATA_KEY, json_object(), NULL));
    json_t *object = json_object_get(file->header, DP_METADATA_KEY);
    for (int64_t i = 0; i < count; i++) {
        DP_TRY(dp_within("metadata", put(object, metadata[i].key, NULL, metadata[i].value)));
    }
    /* Hugging Face's loaders ask whose conventions the tensors follow. */
    return json_object_get(object, "format") != NULL ? DP_OK : put(object, "format", NULL, "pt");
}

static json_t *pack_shape(dp_shape shape) {
    json_t *dims = json_array();
    for (int64_t i = 0; i < shape.rank; i++) {
        if (json_array_append_new(dims, json_integer(shape.dims[i])) != 0) {
            json_decref(dims);
            return NULL;
        }
    }
    return dims;
}

static dp_status add_array(layout *file, const dp_named_array *array) {
    const dp_stored_type *type = dp_stored_type_of(array->kind);
    json_int_t begin = file->data_bytes;
    json_int_t bytes = dp_shape_elements(array->shape) * (type->bits / 8);
    file->pieces[file->piece_count++] = (dp_piece){array->data, (size_t)bytes};
    file->data_bytes += bytes;
    return put(file->header, array->name,
               json_pack("{sssos[II]}", "dtype", type->name, "shape", pack_shape(array->shape),
                         "data_offsets", begin, begin + bytes),
               NULL);
}

/* The widest types come first, so that every tensor is aligned for readers that map the file. */
static dp_status add_arrays(layout *file, const dp_named_array *arrays, int32_t count) {
    DP_NEW(file->pieces, count + 1);
    file->piece_count = 1;
    for (int32_t bytes = WIDEST_BYTES; bytes > 0; bytes /= 2) {
        for (int32_t i = 0; i < count; i++) {
            if (dp_stored_type_of(arrays[i].kind)->bits == 8 * bytes) {
                DP_TRY(add_array(file, &arrays[i]));
            }
        }
    }
    return DP_OK;
}

static dp_status print_header(layout *file) {
    size_t length = json_dumpb(file->header, NULL, 0, JSON_COMPACT);
    uint64_t padded = (length + WIDEST_BYTES - 1) / WIDEST_BYTES * WIDEST_BYTES;
    DP_REQUIRE(padded <= DP_MAX_HEADER_BYTES,
               "the names and metadata take %zu bytes, and the limit is %d", length,
               DP_MAX_HEADER_BYTES);
    DP_NEW(file->text, DP_LENGTH_BYTES + padded);
    char *json = file->text + DP_LENGTH_BYTES;
    memcpy(file->text, &padded, DP_LENGTH_BYTES);
    memset(json, ' ', padded);
    file->pieces[0] = (dp_piece){file->text, DP_LENGTH_BYTES + padded};
    bool whole = length > 0 && json_dumpb(file->header, json, length, JSON_COMPACT) == length;
    return whole ? DP_OK : no_memory();
}

dp_status dp_safetensors_write(const char *path, const dp_named_array *arrays, int32_t array_count,
                               const dp_metadata *metadata, int64_t metadata_count) {
    layout file = {.header = json_object()};
    dp_status status = add_metadata(&file, metadata, metadata_count);
    status = status != DP_OK ? status : add_arrays(&file, arrays, array_count);
    status = status != DP_OK ? status : print_header(&file);
    status = status != DP_OK ? status : dp_file_replace(path, file.pieces, file.piece_count);
    json_decref(file.header);
    free(file.text);
    free(file.pieces);
    return status;
}
