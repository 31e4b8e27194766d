#include "runtime/io/checkpoint.h"

#include "runtime/base/sized.h"
#include "runtime/io/contents.h"
#include "runtime/io/folder.h"
#include "runtime/io/printable.h"

static int by_name(const void *first, const void *second) {
    return dp_compare_names(((const dp_stored_tensor *)first)->name,
                            ((const dp_stored_tensor *)second)->name, DP_SAME_NAME);
}

dp_namesakes dp_find_alike(const dp_checkpoint *checkpoint, const char *name,
                           dp_likeness likeness) {
    const dp_shards *shards = &checkpoint->shards;
    int32_t low = 0;
    for (int32_t high = shards->count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (dp_compare_names(shards->tensors[middle].name, name, likeness) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    int32_t end = low;
    while (end < shards->count &&
           dp_compare_names(shards->tensors[end].name, name, likeness) == 0) {
        end++;
    }
    return (dp_namesakes){low, end};
}

const dp_stored_tensor *dp_find_exactly(const dp_checkpoint *checkpoint, const char *name) {
    dp_namesakes found = dp_find_alike(checkpoint, name, DP_SAME_NAME);
    return found.first < found.end ? &checkpoint->shards.tensors[found.first] : NULL;
}

static int by_alias_and_place(const void *first, const void *second) {
    const dp_alias *a = first;
    const dp_alias *b = second;
    int order = dp_compare_names(a->name, b->name, DP_SAME_NAME);
    return order != 0 ? order : a->place - b->place;
}

static dp_status index_aliases(dp_checkpoint *checkpoint) {
    json_t *metadata = checkpoint->shards.metadata;
    const char *dropped = NULL;
    json_t *kept = NULL;
    DP_NEW(checkpoint->aliases, json_object_size(metadata));
    json_object_foreach(metadata, dropped, kept) {
        int32_t place = checkpoint->alias_count++;
        checkpoint->aliases[place] =
            (dp_alias){dp_skip_wrappers(dropped), json_string_value(kept), place};
    }
    qsort(checkpoint->aliases, (size_t)checkpoint->alias_count, sizeof(dp_alias),
          by_alias_and_place);
    return DP_OK;
}

/* Of several aliases with one name, the metadata's first counts. */
const dp_stored_tensor *dp_find_tied(const dp_checkpoint *checkpoint, const char *name,
                                     dp_likeness likeness) {
    const dp_alias *aliases = checkpoint->aliases;
    int32_t low = 0;
    for (int32_t high = checkpoint->alias_count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (dp_compare_names(aliases[middle].name, name, likeness) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found =
        low < checkpoint->alias_count && dp_compare_names(aliases[low].name, name, likeness) == 0;
    return found ? dp_find_exactly(checkpoint, aliases[low].kept_name) : NULL;
}

static const dp_stored_tensor *find_wrapped(const dp_checkpoint *checkpoint, const char *name,
                                            dp_likeness likeness, const dp_stored_tensor **rival) {
    dp_namesakes found = dp_find_alike(checkpoint, name, likeness);
    if (found.first == found.end) {
        return dp_find_tied(checkpoint, name, likeness);
    }
    const dp_stored_tensor *first = &checkpoint->shards.tensors[found.first];
    *rival = found.end - found.first > 1 ? first + 1 : NULL;
    return first;
}

const dp_stored_tensor *dp_find_tensor(const dp_checkpoint *checkpoint, const char *name,
                                       const dp_stored_tensor **rival) {
    *rival = NULL;
    const dp_stored_tensor *tensor = dp_find_exactly(checkpoint, name);
    if (tensor == NULL) {
        tensor = find_wrapped(checkpoint, name, DP_SAME_BUT_FOR_LEADING_WRAPPERS, rival);
    }
    return tensor != NULL ? tensor
                          : find_wrapped(checkpoint, name, DP_SAME_BUT_FOR_WRAPPERS, rival);
}

dp_status dp_names_collide(const char *first, const char *second, const char *name) {
    return DP_FAIL(DP_ERROR_ARGUMENT,
                   "\"%s\" and \"%s\" collide: without PyTorch's wrappers, either could be \"%s\"; "
                   "give the file's exact name, for a load in `renames`",
                   dp_printable(first).text, dp_printable(second).text, dp_printable(name).text);
}

static dp_status check_version(const char *version) {
    if (version != NULL && strcmp(version, "1") != 0 && strcmp(version, "2") != 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "its format is version %s, and dpar %s reads versions 1 and 2",
                       dp_printable(version).text, dp_version());
    }
    return DP_OK;
}

static dp_status read_headers(dp_checkpoint *checkpoint) {
    dp_shards *shards = &checkpoint->shards;
    DP_TRY(dp_shards_open(checkpoint->path, shards));
    if (shards->count > 0) {
        qsort(shards->tensors, (size_t)shards->count, sizeof *shards->tensors, by_name);
    }
    for (int32_t i = 0; i < shards->file_count; i++) {
        const dp_safetensors *file = &shards->files[i];
        DP_TRY(dp_about_shard(file->shard_name,
                              check_version(dp_safetensors_metadata(file, DP_VERSION_KEY))));
    }
    const char *version = dp_checkpoint_metadata(checkpoint, DP_VERSION_KEY);
    DP_TRY(check_version(version));
    checkpoint->version = version != NULL ? version[0] - '0' : 0;
    return index_aliases(checkpoint);
}

static dp_status open_checkpoint(const char *path, dp_checkpoint **checkpoint) {
    DP_TRY(DP_CLEAR_RESULT(checkpoint));
    DP_REQUIRE_POINTER(path);
    dp_checkpoint *made = NULL;
    DP_NEW(made, 1);
    dp_status status = dp_about_file(path, dp_locate_checkpoint(path, &made->path));
    status = status != DP_OK ? status : dp_about_file(made->path, read_headers(made));
    if (status != DP_OK) {
        dp_checkpoint_destroy(made);
        return status;
    }
    *checkpoint = made;
    return DP_OK;
}

dp_status dp_checkpoint_open(const char *path, dp_checkpoint **checkpoint) {
    return DP_PUBLIC(open_checkpoint(path, checkpoint));
}

void dp_checkpoint_destroy(dp_checkpoint *checkpoint) {
    if (checkpoint != NULL) {
        dp_shards_close(&checkpoint->shards);
        free(checkpoint->aliases);
        free(checkpoint->path);
        free(checkpoint);
    }
}

const char *dp_checkpoint_metadata(const dp_checkpoint *checkpoint, const char *key) {
    return checkpoint != NULL && key != NULL
               ? json_string_value(json_object_get(checkpoint->shards.metadata, key))
               : NULL;
}

dp_shape dp_checkpoint_shape(const dp_checkpoint *checkpoint, const char *name) {
    if (checkpoint == NULL || name == NULL) {
        return dp_no_shape();
    }
    const dp_stored_tensor *rival = NULL;
    const dp_stored_tensor *tensor = dp_find_tensor(checkpoint, name, &rival);
    return tensor != NULL && rival == NULL ? tensor->shape : dp_no_shape();
}

int32_t dp_checkpoint_tensor_count(const dp_checkpoint *checkpoint) {
    return checkpoint != NULL ? checkpoint->shards.count : 0;
}

const char *dp_checkpoint_tensor_name(const dp_checkpoint *checkpoint, int32_t index) {
    bool exists = index >= 0 && index < dp_checkpoint_tensor_count(checkpoint);
    return exists ? checkpoint->shards.tensors[index].name : NULL;
}

static dp_status get_info(const dp_checkpoint *checkpoint, dp_checkpoint_info *info) {
    DP_REQUIRE_POINTER(checkpoint);
    const dp_checkpoint_info ours = {
        .version = checkpoint->version,
        .has_optimizer = dp_checkpoint_metadata(checkpoint, DP_OPTIMIZER_KEY) != NULL,
        .has_loader = dp_find_exactly(checkpoint, DP_LOADER_ROW_NAME) != NULL};
    return DP_WRITE_INFO(info, ours);
}

dp_status dp_get_checkpoint_info(const dp_checkpoint *checkpoint, dp_checkpoint_info *info) {
    return DP_PUBLIC(get_info(checkpoint, info));
}
