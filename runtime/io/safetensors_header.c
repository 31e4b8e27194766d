/* Reading a header, which may be damaged or hostile. No size in it is believed until it has been
 * checked against the file's. */
#include "runtime/base/memory.h"
#include "runtime/io/json_members.h"
#include "runtime/io/printable.h"
#include "runtime/io/safetensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What people mistake for such a file. */
static const char *likely_kind(const char start[DP_LENGTH_BYTES]) {
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\x80\x02\x8a\x0a", 4) == 0) {
        return "; it looks like the work of torch.save, which safetensors.torch.save_file must "
               "replace";
    }
    if (memcmp(start, "version ", DP_LENGTH_BYTES) == 0) {
        return "; it looks like a Git LFS pointer, whose content has not been fetched";
    }
    return memcmp(start, "\x1f\x8b\x08", 3) == 0 ? "; it looks compressed with gzip" : "";
}

static dp_status read_length(const dp_file *file, int64_t *length) {
    DP_REQUIRE_FORMAT(file->bytes >= DP_LENGTH_BYTES,
                      "it is truncated, or not a safetensors file: it has %" PRId64 " bytes",
                      file->bytes);
    char start[DP_LENGTH_BYTES];
    uint64_t stated = 0;
    DP_TRY(dp_file_read(file, 0, start, sizeof start));
    memcpy(&stated, start, sizeof stated);
    DP_REQUIRE_FORMAT(
        stated <= DP_MAX_HEADER_BYTES,
        "it is not a safetensors file that can be read: its header would have %" PRIu64
        " bytes, and the limit is %d%s",
        stated, DP_MAX_HEADER_BYTES, likely_kind(start));
    *length = (int64_t)stated;
    DP_REQUIRE_FORMAT(*length <= file->bytes - DP_LENGTH_BYTES,
                      "it is truncated: it has %" PRId64
                      " bytes, and its header alone needs %" PRId64,
                      file->bytes, *length + DP_LENGTH_BYTES);
    return DP_OK;
}

static dp_status check_metadata(json_t *metadata) {
    DP_REQUIRE_FORMAT(json_is_object(metadata) || json_is_null(metadata),
                      "its metadata is not a JSON object");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(metadata, key, value) {
        DP_REQUIRE_FORMAT(json_is_string(value), "its metadata \"%s\" is not a string",
                          dp_printable(key).text);
    }
    return DP_OK;
}

static bool is_count(const json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

/* Sets the shape, and the bytes that it needs. */
static dp_status read_shape(const json_t *dims, dp_stored_tensor *tensor) {
    DP_REQUIRE_FORMAT(json_is_array(dims), "it has no list for `shape`");
    size_t rank = json_array_size(dims);
    int64_t bits = tensor->type->bits;
    tensor->shape = (dp_shape){.rank = rank <= DP_MAX_RANK ? (int64_t)rank : -1};
    for (size_t i = 0; i < rank; i++) {
        const json_t *dim = json_array_get(dims, i);
        DP_REQUIRE_FORMAT(is_count(dim), "its dimension %zu is negative or not an integer", i);
        DP_REQUIRE_FORMAT(!__builtin_mul_overflow(bits, json_integer_value(dim), &bits),
                          "its shape overflows");
        if (rank <= DP_MAX_RANK) {
            tensor->shape.dims[i] = json_integer_value(dim);
        }
    }
    DP_REQUIRE_FORMAT(bits % 8 == 0, "it does not end on a whole byte");
    tensor->bytes = bits / 8;
    return DP_OK;
}

static dp_status read_tensor(const json_t *entry, int64_t data_start, int64_t file_bytes,
                             dp_stored_tensor *tensor) {
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    DP_REQUIRE_FORMAT(type != NULL, "it has no `dtype`");
    tensor->type = dp_stored_type_named(type);
    DP_REQUIRE_FORMAT(tensor->type != NULL, "its type \"%s\" is unknown", dp_printable(type).text);
    DP_TRY(read_shape(json_object_get(entry, "shape"), tensor));

    const json_t *offsets = json_object_get(entry, "data_offsets");
    DP_REQUIRE_FORMAT(json_array_size(offsets) == 2 && is_count(json_array_get(offsets, 0)) &&
                          is_count(json_array_get(offsets, 1)),
                      "its `data_offsets` are not two integers from 0 up");
    int64_t begin = json_integer_value(json_array_get(offsets, 0));
    int64_t end = json_integer_value(json_array_get(offsets, 1));
    DP_REQUIRE_FORMAT(end - begin == tensor->bytes,
                      "its type and shape need %" PRId64 " bytes, but its offsets span %" PRId64,
                      tensor->bytes, end - begin);
    DP_REQUIRE_FORMAT(end <= file_bytes - data_start,
                      "the file is truncated: the tensor ends at byte %" PRId64
                      " of the data, and there are %" PRId64,
                      end, file_bytes - data_start);
    tensor->offset = data_start + begin;
    return DP_OK;
}

typedef struct reading {
    dp_safetensors *file;
    int64_t data_start;
} reading;

static dp_status read_member(void *context, const char *name, json_t *entry) {
    const reading *job = context;
    dp_safetensors *file = job->file;
    bool is_metadata = strcmp(name, DP_METADATA_KEY) == 0;
    DP_REQUIRE_FORMAT(json_object_get(file->header, name) == NULL,
                      "its header is damaged: duplicate object key \"%s\"",
                      dp_printable(name).text);
    if (json_object_set(file->header, name, is_metadata ? entry : json_null()) != 0) {
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for its header");
    }
    if (is_metadata) {
        return check_metadata(entry);
    }
    dp_stored_tensor tensor = {.name =
                                   json_object_iter_key(json_object_iter_at(file->header, name))};
    dp_status status = read_tensor(entry, job->data_start, file->file.bytes, &tensor);
    if (status != DP_OK) {
        dp_prefix_message("tensor \"%s\"", dp_printable(name).text);
        return status;
    }
    tensor.file = file;
    DP_GROW(file->tensors, file->count);
    file->tensors[file->count++] = tensor;
    return DP_OK;
}

static dp_status parse(dp_safetensors *file, char *text, int64_t length) {
    DP_TRY(dp_file_read(&file->file, DP_LENGTH_BYTES, text, (size_t)length));
    DP_REQUIRE_FORMAT(text[0] == '{', "it is not a safetensors file: its header is no JSON object");
    reading job = {file, DP_LENGTH_BYTES + length};
    file->header = json_object();
    return dp_read_json_members(text, (size_t)length, DP_LENGTH_BYTES, read_member, &job);
}

static int by_place(const void *first, const void *second) {
    const dp_stored_tensor *a = first;
    const dp_stored_tensor *b = second;
    int64_t difference = a->offset != b->offset ? a->offset - b->offset : a->bytes - b->bytes;
    return (difference > 0) - (difference < 0);
}

static dp_status check_coverage(dp_safetensors *file, int64_t data_start) {
    if (file->count > 0) {
        qsort(file->tensors, (size_t)file->count, sizeof *file->tensors, by_place);
    }
    int64_t end = data_start;
    for (int32_t i = 0; i < file->count; i++) {
        const dp_stored_tensor *tensor = &file->tensors[i];
        DP_REQUIRE_FORMAT(i == 0 || tensor->offset >= end, "tensors \"%s\" and \"%s\" overlap",
                          dp_printable(tensor[-1].name).text, dp_printable(tensor->name).text);
        DP_REQUIRE_FORMAT(tensor->offset == end,
                          "%" PRId64 " bytes before \"%s\" belong to no tensor",
                          tensor->offset - end, dp_printable(tensor->name).text);
        end += tensor->bytes;
    }
    DP_REQUIRE_FORMAT(end == file->file.bytes, "its last %" PRId64 " bytes belong to no tensor",
                      file->file.bytes - end);
    return DP_OK;
}

dp_status dp_safetensors_open(const char *path, dp_safetensors *file) {
    *file = (dp_safetensors){0};
    int64_t length = 0;
    char *text = NULL;
    DP_TRY(dp_file_open(path, &file->file));
    DP_TRY(read_length(&file->file, &length));
    DP_NEW(text, length + 1);
    dp_status status = parse(file, text, length);
    free(text);
    DP_TRY(status);
    return check_coverage(file, DP_LENGTH_BYTES + length);
}

void dp_safetensors_close(dp_safetensors *file) {
    dp_file_close(&file->file);
    json_decref(file->header);
    free(file->tensors);
    free(file->shard_name);
}

const char *dp_safetensors_metadata(const dp_safetensors *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, DP_METADATA_KEY), key));
}
