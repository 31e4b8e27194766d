#include "runtime/io/shards.h"

#include "runtime/base/memory.h"
#include "runtime/io/printable.h"
#include "runtime/io/shard_index.h"

#include <stdio.h>
#include <string.h>

static dp_status no_memory(void) {
    return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for its header");
}

static dp_status add_metadata(dp_shards *shards, json_t *metadata) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(metadata, key, value) {
        if (json_is_string(value) && json_object_get(shards->metadata, key) == NULL &&
            json_object_set(shards->metadata, key, value) != 0) {
            return no_memory();
        }
    }
    return DP_OK;
}

static dp_status add_file(dp_shards *shards, const char *path) {
    dp_safetensors *file = &shards->files[shards->file_count++];
    DP_TRY(dp_safetensors_open(path, file));
    for (int32_t i = 0; i < file->count; i++) {
        DP_GROW(shards->tensors, shards->count);
        shards->tensors[shards->count++] = file->tensors[i];
    }
    free(file->tensors);
    file->tensors = NULL;
    file->count = 0;
    return add_metadata(shards, json_object_get(file->header, DP_METADATA_KEY));
}

/* As in transformers, a tensor that the index leaves out still counts. It joins the map, so that a
 * second copy is found. */
static dp_status check_place(dp_shard_index *index, const char *tensor, const char *shard) {
    const char *listed = json_string_value(json_object_get(index->weight_map, tensor));
    if (listed == NULL) {
        return json_object_set_new(index->weight_map, tensor, json_string(shard)) == 0
                   ? DP_OK
                   : no_memory();
    }
    DP_REQUIRE_FORMAT(strcmp(listed, shard) == 0, "it has \"%s\", which belongs to \"%s\"",
                      dp_printable(tensor).text, dp_printable(listed).text);
    return DP_OK;
}

static dp_status add_shard(dp_shards *shards, dp_shard_index *index, const char *index_path,
                           const char *name) {
    const char *slash = strrchr(index_path, '/');
    int folder_length = slash != NULL ? (int)(slash + 1 - index_path) : 0;
    size_t bytes = (size_t)folder_length + strlen(name) + 1;
    int32_t first = shards->count;
    char *path = NULL;
    DP_NEW(path, bytes);
    (void)snprintf(path, bytes, "%.*s%s", folder_length, index_path, name);
    dp_status status = add_file(shards, path);
    free(path);
    DP_TRY(status);
    for (int32_t i = first; i < shards->count; i++) {
        DP_TRY(check_place(index, shards->tensors[i].name, name));
    }
    return dp_copy_text(name, &shards->files[shards->file_count - 1].shard_name);
}

/* Each tensor that was found has one entry in the map, so only the entries left over need a look.
 */
static dp_status check_complete(const dp_shards *shards, dp_shard_index *index) {
    for (int32_t i = 0; i < shards->count; i++) {
        (void)json_object_del(index->weight_map, shards->tensors[i].name);
    }
    void *left = json_object_iter(index->weight_map);
    DP_REQUIRE_FORMAT(left == NULL, "shard \"%s\": it lacks \"%s\", which the index puts there",
                      dp_printable(json_string_value(json_object_iter_value(left))).text,
                      dp_printable(json_object_iter_key(left)).text);
    return DP_OK;
}

static dp_status add_all(dp_shards *shards, dp_shard_index *index, const char *path) {
    DP_NEW(shards->files, index->root != NULL ? json_object_size(index->shards) : 1);
    shards->metadata = json_object();
    if (shards->metadata == NULL) {
        return no_memory();
    }
    if (index->root == NULL) {
        return add_file(shards, path);
    }
    for (void *at = json_object_iter(index->shards); at != NULL;
         at = json_object_iter_next(index->shards, at)) {
        const char *name = json_object_iter_key(at);
        DP_TRY(dp_about_shard(name, add_shard(shards, index, path, name)));
    }
    DP_TRY(check_complete(shards, index));
    return add_metadata(shards, json_object_get(index->root, "metadata"));
}

dp_status dp_shards_open(const char *path, dp_shards *shards) {
    dp_file file;
    dp_shard_index index = {0};
    dp_status status = dp_file_open(path, &file);
    status = status != DP_OK ? status : dp_read_shard_index(&file, &index);
    dp_file_close(&file);
    status = status != DP_OK ? status : add_all(shards, &index, path);
    dp_shard_index_release(&index);
    return status;
}

void dp_shards_close(dp_shards *shards) {
    for (int32_t i = 0; i < shards->file_count; i++) {
        dp_safetensors_close(&shards->files[i]);
    }
    free(shards->files);
    free(shards->tensors);
    json_decref(shards->metadata);
}
