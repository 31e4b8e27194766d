#include "runtime/onnx/external.h"

#include "runtime/base/memory.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"
#include "runtime/onnx/stored.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

/* Tensors may share bytes, but a small file must not fill the memory that way. */
enum { MAX_REUSE = 4 };

static const char *entry_of(const Onnx__TensorProto *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        if (strcmp(dp_text(tensor->external_data[i]->key), key) == 0) {
            return dp_text(tensor->external_data[i]->value);
        }
    }
    return NULL;
}

/* `number` keeps its value if there is no such entry. */
static dp_status read_number(const Onnx__TensorProto *tensor, const char *key, int64_t *number) {
    const char *text = entry_of(tensor, key);
    if (text != NULL) {
        char *end = NULL;
        errno = 0;
        *number = strtoll(text, &end, 10);
        DP_REQUIRE_FORMAT(errno == 0 && end != text && *end == '\0' && *number >= 0,
                          "its `%s` is \"%s\", which is no count of bytes", key,
                          dp_printable(text).text);
    }
    return DP_OK;
}

static bool lies_within(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* Links are followed. Where the model is a link too, as in Hugging Face's cache, the folder that it
 * leads to counts as its own. */
static dp_status locate(const char *model_path, const char *location, char found[PATH_MAX]) {
    char path[2 * PATH_MAX];
    char folder[PATH_MAX];
    char model[PATH_MAX];
    (void)snprintf(path, sizeof path, "/%s/", location);
    DP_REQUIRE_FORMAT(location[0] != '/' && strstr(path, "/../") == NULL,
                      "it is outside the model's folder");
    (void)snprintf(path, sizeof path, "%s", model_path);
    if (realpath(dirname(path), folder) == NULL || realpath(model_path, model) == NULL) {
        return dp_file_refused("find the model's folder");
    }
    (void)snprintf(path, sizeof path, "%s/%s", folder, location);
    if (realpath(path, found) == NULL) {
        return dp_file_refused("open it beside the model");
    }
    DP_REQUIRE_FORMAT(lies_within(found, folder) || lies_within(found, dirname(model)),
                      "it is a link to a place outside the model's folder");
    return DP_OK;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(a, b);
}

static dp_status note_file(dp_external_files *files, const char *path, const dp_file *file) {
    char *copy = NULL;
    if (tfind(path, &files->paths, compare_paths) != NULL) {
        return DP_OK;
    }
    DP_TRY(dp_copy_text(path, &copy));
    if (tsearch(copy, &files->paths, compare_paths) == NULL) {
        free(copy);
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for the model");
    }
    files->allowance += MAX_REUSE * dp_min(file->bytes, DP_MAX_ELEMENTS);
    files->allowance = dp_min(files->allowance, INT64_MAX / 2);
    return DP_OK;
}

static dp_status read_data(dp_external_files *files, const dp_file *file,
                           Onnx__TensorProto *tensor) {
    int64_t offset = 0;
    int64_t length = 0;
    DP_TRY(dp_measure_stored(tensor, &length));
    DP_TRY(read_number(tensor, "offset", &offset));
    if (dp_element_of(tensor->data_type) == DP_NO_ELEMENT) {
        length = dp_max(file->bytes - offset, 0);
    }
    DP_TRY(read_number(tensor, "length", &length));
    DP_REQUIRE_FORMAT(offset <= file->bytes && length <= file->bytes - offset,
                      "it is truncated: it has %" PRId64 " bytes, and %" PRId64
                      " are wanted from byte %" PRId64,
                      file->bytes, length, offset);
    files->allowance -= length;
    DP_REQUIRE_FORMAT(files->allowance >= 0,
                      "the tensors overlap, and take over %d times the size of their files",
                      MAX_REUSE);
    free(tensor->raw_data.data);
    tensor->raw_data = (ProtobufCBinaryData){0};
    DP_NEW(tensor->raw_data.data, length);
    tensor->raw_data.len = (size_t)length;
    tensor->has_raw_data = true;
    return dp_file_read(file, offset, tensor->raw_data.data, (size_t)length);
}

dp_status dp_read_external(dp_external_files *files, Onnx__TensorProto *tensor) {
    const char *location = dp_text(entry_of(tensor, "location"));
    char path[PATH_MAX];
    dp_file file = {.descriptor = -1};
    DP_REQUIRE_FORMAT(location[0] != '\0' && strlen(location) < PATH_MAX,
                      "its data is external, but it names no file that could exist");
    dp_status status = locate(files->model_path, location, path);
    status = status != DP_OK ? status : dp_file_open(path, &file);
    status = status != DP_OK ? status : note_file(files, path, &file);
    status = status != DP_OK ? status : read_data(files, &file, tensor);
    dp_file_close(&file);
    if (status != DP_OK) {
        dp_prefix_message("external data \"%s\"", dp_printable(location).text);
        return status;
    }
    while (tensor->n_external_data > 0) {
        onnx__string_string_entry_proto__free_unpacked(
            tensor->external_data[--tensor->n_external_data], NULL);
    }
    tensor->has_data_location = false;
    return DP_OK;
}

void dp_external_files_free(dp_external_files *files) {
    tdestroy(files->paths, free);
    files->paths = NULL;
}
