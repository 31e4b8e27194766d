/* Laying out a file. The same arrays and metadata always give the same bytes. */
#include "runtime/base/memory.h"
#include "runtime/io/printable.h"
#include "runtime/io/safetensors.h"

#include <string.h>

enum { WIDEST_BYTES = 8 };
#define SPACES "        "

/* The header is printed one member at a time; see json_members.h for why. */
typedef struct layout {
    json_t *keys; /* those printed so far, each with a null */
    char *text;   /* the header's length, the header, and spaces up to the widest element */
    size_t text_bytes;
    size_t text_capacity;
    bool text_failed; /* Jansson does not pass on every failure to print */
    dp_piece *pieces; /* that text, and then the arrays */
    int32_t piece_count;
    int64_t data_bytes;
} layout;

static dp_status no_memory(void) {
    return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the header");
}

/* A json_dump_callback_t. */
static int append(const char *bytes, size_t count, void *context) {
    layout *file = context;
    if (file->text_bytes + count > file->text_capacity) {
        size_t capacity = 2 * (file->text_bytes + count);
        char *grown = realloc(file->text, capacity);
        if (grown == NULL) {
            file->text_failed = true;
            return -1;
        }
        file->text = grown;
        file->text_capacity = capacity;
    }
    memcpy(file->text + file->text_bytes, bytes, count);
    file->text_bytes += count;
    return 0;
}

/* Checks a member that was packed for `object`. Packing tells bad text from lack of memory. */
static dp_status check_pair(const json_t *object, const char *key, const json_t *pair,
                            const json_error_t *error) {
    DP_REQUIRE(pair != NULL || json_error_code(error) != json_error_invalid_utf8,
               "\"%s\" or its value is not UTF-8", dp_printable(key).text);
    DP_REQUIRE(json_object_get(object, key) == NULL, "\"%s\" would be in the file twice",
               dp_printable(key).text);
    return pair != NULL ? DP_OK : no_memory();
}

/* Takes over `value`. */
static dp_status print_member(layout *file, const char *key, json_t *value) {
    json_error_t error;
    json_t *pair = json_pack_ex(&error, 0, "{so}", key, value);
    dp_status status = check_pair(file->keys, key, pair, &error);
    if (status == DP_OK &&
        (append(json_object_size(file->keys) > 0 ? "," : "{", 1, file) != 0 ||
         json_dump_callback(pair, append, file, JSON_COMPACT | JSON_EMBED) != 0 ||
         json_object_set(file->keys, key, json_null()) != 0)) {
        status = no_memory();
    }
    json_decref(pair);
    return status;
}

static dp_status put_text(json_t *object, const char *key, const char *text) {
    json_error_t error;
    json_t *pair = json_pack_ex(&error, 0, "{ss}", key, text);
    dp_status status = check_pair(object, key, pair, &error);
    if (status == DP_OK && json_object_update(object, pair) != 0) {
        status = no_memory();
    }
    json_decref(pair);
    return status;
}

static dp_status add_metadata(layout *file, const dp_metadata *metadata, int64_t count) {
    json_t *object = json_object();
    dp_status status = DP_OK;
    for (int64_t i = 0; i < count && status == DP_OK; i++) {
        status = dp_within("metadata", put_text(object, metadata[i].key, metadata[i].value));
    }
    /* Hugging Face's loaders ask whose conventions the tensors follow. */
    if (status == DP_OK && json_object_get(object, "format") == NULL) {
        status = put_text(object, "format", "pt");
    }
    if (status != DP_OK) {
        json_decref(object);
        return status;
    }
    return print_member(file, DP_METADATA_KEY, object);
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
    return print_member(file, array->name,
                        json_pack("{sssos[II]}", "dtype", type->name, "shape",
                                  pack_shape(array->shape), "data_offsets", begin, begin + bytes));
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

static dp_status finish_header(layout *file) {
    (void)append("}", 1, file);
    if (file->text_failed) {
        return no_memory();
    }
    size_t length = file->text_bytes - DP_LENGTH_BYTES;
    uint64_t padded = (length + WIDEST_BYTES - 1) / WIDEST_BYTES * WIDEST_BYTES;
    DP_REQUIRE(padded <= DP_MAX_HEADER_BYTES,
               "the names and metadata take %zu bytes, and the limit is %d", length,
               DP_MAX_HEADER_BYTES);
    if (append(SPACES, padded - length, file) != 0) {
        return no_memory();
    }
    memcpy(file->text, &padded, DP_LENGTH_BYTES);
    file->pieces[0] = (dp_piece){file->text, file->text_bytes};
    return DP_OK;
}

dp_status dp_safetensors_write(const char *path, const dp_named_array *arrays, int32_t array_count,
                               const dp_metadata *metadata, int64_t metadata_count) {
    layout file = {.keys = json_object()};
    (void)append(SPACES, DP_LENGTH_BYTES, &file); /* room for the length */
    dp_status status = add_metadata(&file, metadata, metadata_count);
    status = status != DP_OK ? status : add_arrays(&file, arrays, array_count);
    status = status != DP_OK ? status : finish_header(&file);
    status = status != DP_OK ? status : dp_file_replace(path, file.pieces, file.piece_count);
    json_decref(file.keys);
    free(file.text);
    free(file.pieces);
    return status;
}
