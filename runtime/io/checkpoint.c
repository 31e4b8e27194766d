#include "runtime/io/checkpoint.h"

#include "runtime/base/sized.h"
#include "runtime/io/contents.h"
#include "runtime/io/printable.h"

const char *dp_bare_name(const char *name) {
    while (dp_starts_with(name, "module.") || dp_starts_with(name, "_orig_mod.")) {
        name = strchr(name, '.') + 1;
    }
    return name;
}

static int by_bare_name(const void *first, const void *second) {
    const char *a = ((const dp_stored_tensor *)first)->name;
    const char *b = ((const dp_stored_tensor *)second)->name;
    int order = strcmp(dp_bare_name(a), dp_bare_name(b));
    return order != 0 ? order : strcmp(a, b);
}

const dp_stored_tensor *dp_find_exactly(const dp_checkpoint *checkpoint, const char *name) {
    const dp_safetensors *file = &checkpoint->file;
    const dp_stored_tensor wanted = {.name = name};
    if (file->count == 0) {
        return NULL;
    }
    return bsearch(&wanted, file->tensors, (size_t)file->count, sizeof wanted, by_bare_name);
}

static int32_t first_not_before(const dp_safetensors *file, const char *bare_name) {
    int32_t low = 0;
    for (int32_t high = file->count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (strcmp(dp_bare_name(file->tensors[middle].name), bare_name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int by_alias(const void *first, const void *second) {
    return strcmp(((const dp_alias *)first)->bare_name, ((const dp_alias *)second)->bare_name);
}

static int by_alias_and_place(const void *first, const void *second) {
    int order = by_alias(first, second);
    return order != 0 ? order
                      : ((const dp_alias *)first)->place - ((const dp_alias *)second)->place;
}

static dp_status index_aliases(dp_checkpoint *checkpoint) {
    json_t *metadata = json_object_get(checkpoint->file.header, DP_METADATA_KEY);
    const char *dropped = NULL;
    json_t *kept = NULL;
    DP_NEW(checkpoint->aliases, json_object_size(metadata));
    json_object_foreach(metadata, dropped, kept) {
        int32_t place = checkpoint->alias_count++;
        checkpoint->aliases[place] =
            (dp_alias){dp_bare_name(dropped), json_string_value(kept), place};
    }
    qsort(checkpoint->aliases, (size_t)checkpoint->alias_count, sizeof(dp_alias),
          by_alias_and_place);
    return DP_OK;
}

/* Of several aliases with one bare name, the metadata's first counts. */
static const dp_stored_tensor *find_tied(const dp_checkpoint *checkpoint, const char *bare_name) {
    const dp_alias wanted = {.bare_name = bare_name};
    const dp_alias *alias = bsearch(&wanted, checkpoint->aliases, (size_t)checkpoint->alias_count,
                                    sizeof wanted, by_alias);
    while (alias != NULL && alias > checkpoint->aliases && by_alias(alias - 1, &wanted) == 0) {
        alias--;
    }
    return alias != NULL ? dp_find_exactly(checkpoint, alias->kept_name) : NULL;
}

const dp_stored_tensor *dp_find_renamed(const dp_checkpoint *checkpoint, const char *name,
                                        const bool *taken) {
    const dp_safetensors *file = &checkpoint->file;
    const char *wanted = dp_bare_name(name);
    for (int32_t i = first_not_before(file, wanted);
         i < file->count && strcmp(dp_bare_name(file->tensors[i].name), wanted) == 0; i++) {
        if (taken == NULL || !taken[i]) {
            return &file->tensors[i];
        }
    }
    return find_tied(checkpoint, wanted);
}

static dp_status read_header(dp_checkpoint *checkpoint, const char *path) {
    dp_safetensors *file = &checkpoint->file;
    DP_TRY(dp_safetensors_open(path, file));
    DP_TRY(dp_copy_text(path, &checkpoint->path));
    if (file->count > 0) {
        qsort(file->tensors, (size_t)file->count, sizeof *file->tensors, by_bare_name);
    }
    const char *version = dp_safetensors_metadata(file, DP_VERSION_KEY);
    if (version != NULL && strcmp(version, DP_FORMAT_VERSION) != 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "its format is version %s, and dpar %s reads version " DP_FORMAT_VERSION,
                       dp_printable(version).text, dp_version());
    }
    checkpoint->version = version != NULL ? 1 : 0;
    return index_aliases(checkpoint);
}

static dp_status open_checkpoint(const char *path, dp_checkpoint **checkpoint) {
    DP_TRY(DP_CLEAR_RESULT(checkpoint));
    DP_REQUIRE_POINTER(path);
    dp_checkpoint *made = NULL;
    DP_NEW(made, 1);
    dp_status status = dp_about_file(path, read_header(made, path));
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
        dp_safetensors_close(&checkpoint->file);
        free(checkpoint->aliases);
        free(checkpoint->path);
        free(checkpoint);
    }
}

const char *dp_checkpoint_metadata(const dp_checkpoint *checkpoint, const char *key) {
    return checkpoint != NULL && key != NULL ? dp_safetensors_metadata(&checkpoint->file, key)
                                             : NULL;
}

dp_shape dp_checkpoint_shape(const dp_checkpoint *checkpoint, const char *name) {
    if (checkpoint == NULL || name == NULL) {
        return dp_no_shape();
    }
    const dp_stored_tensor *tensor = dp_find_exactly(checkpoint, name);
    tensor = tensor != NULL ? tensor : dp_find_renamed(checkpoint, name, NULL);
    return tensor != NULL ? tensor->shape : dp_no_shape();
}

int32_t dp_checkpoint_tensor_count(const dp_checkpoint *checkpoint) {
    return checkpoint != NULL ? checkpoint->file.count : 0;
}

const char *dp_checkpoint_tensor_name(const dp_checkpoint *checkpoint, int32_t index) {
    bool exists = index >= 0 && index < dp_checkpoint_tensor_count(checkpoint);
    return exists ? checkpoint->file.tensors[index].name : NULL;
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
