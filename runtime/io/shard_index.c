#include "runtime/io/shard_index.h"

#include "runtime/base/memory.h"
#include "runtime/io/json_members.h"
#include "runtime/io/printable.h"

#include <inttypes.h>
#include <string.h>

/* Editors on Windows write one. */
static size_t byte_order_mark_length(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* A safetensors file starts with a length of eight bytes, of which the last four are zeros. */
static dp_status starts_as_json(const dp_file *file, bool *is_json) {
    char start[9] = "";
    if (file->bytes >= (int64_t)sizeof start - 1) {
        DP_TRY(dp_file_read(file, 0, start, sizeof start - 1));
    }
    const char *first = start + byte_order_mark_length(start);
    first += strspn(first, " \t\r\n");
    *is_json = strlen(start) == sizeof start - 1 && (*first == '{' || *first == '\0');
    return DP_OK;
}

static dp_status parse(const dp_file *file, char *text, json_t **root) {
    DP_TRY(dp_file_read(file, 0, text, (size_t)file->bytes));
    size_t mark = byte_order_mark_length(text);
    json_error_t error;
    *root = json_loadb(text + mark, (size_t)file->bytes - mark, JSON_REJECT_DUPLICATES, &error);
    if (*root != NULL) {
        return DP_OK;
    }
    return dp_json_ran_out_of_memory(&error)
               ? DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the index")
               : DP_FAIL(DP_ERROR_FORMAT, "the index is damaged at line %d, column %d: %s",
                         error.line, error.column, dp_printable(error.text).text);
}

/* Only the name is judged: Hugging Face's cache makes every shard a link to another folder. */
static bool leaves_folder(const char *path) {
    for (const char *part = path; *part != '\0'; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0) {
            return true;
        }
        part += length;
    }
    return path[0] == '/';
}

static dp_status add_shard(dp_shard_index *index, const char *tensor, const char *shard) {
    DP_REQUIRE_FORMAT(shard != NULL && shard[0] != '\0', "the index names no file for \"%s\"",
                      dp_printable(tensor).text);
    DP_REQUIRE_FORMAT(!leaves_folder(shard), "the shard \"%s\" is outside the index's folder",
                      dp_printable(shard).text);
    if (json_object_set(index->shards, shard, json_null()) != 0) {
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the index");
    }
    DP_REQUIRE_FORMAT(json_object_size(index->shards) <= DP_MAX_SHARDS,
                      "the index names more shards than the limit of %d", DP_MAX_SHARDS);
    return DP_OK;
}

static dp_status list_shards(dp_shard_index *index) {
    index->weight_map = json_object_get(index->root, "weight_map");
    DP_REQUIRE_FORMAT(json_is_object(index->weight_map),
                      "it is JSON, but no index of shards: it has no object `weight_map`");
    DP_REQUIRE_FORMAT(json_object_size(index->weight_map) > 0, "the index lists no tensor");
    index->shards = json_object();
    const char *tensor = NULL;
    json_t *shard = NULL;
    json_object_foreach(index->weight_map, tensor, shard) {
        DP_TRY(add_shard(index, tensor, json_string_value(shard)));
    }
    return DP_OK;
}

dp_status dp_read_shard_index(const dp_file *file, dp_shard_index *index) {
    bool is_json = false;
    DP_TRY(starts_as_json(file, &is_json));
    if (!is_json) {
        return DP_OK;
    }
    DP_REQUIRE_FORMAT(file->bytes <= DP_MAX_INDEX_BYTES,
                      "it has %" PRId64 " bytes, and the limit for an index is %d", file->bytes,
                      DP_MAX_INDEX_BYTES);
    char *text = NULL;
    DP_NEW(text, file->bytes + 1);
    dp_status status = parse(file, text, &index->root);
    free(text);
    return status != DP_OK ? status : list_shards(index);
}

void dp_shard_index_release(dp_shard_index *index) {
    json_decref(index->root);
    json_decref(index->shards);
}
