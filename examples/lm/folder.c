#include "examples/lm/folder.h"

#include "examples/common/program.h"
#include "examples/train/files/bytes.h"
#include "examples/train/replace.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { LONGEST_CONFIG = 16 << 20 };

file_path path_in(const char *folder, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

bool folder_has(const char *folder, const char *pattern) {
    DIR *entries = opendir(folder);
    bool found = false;
    for (const struct dirent *entry; entries && !found && (entry = readdir(entries));) {
        found = fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0;
    }
    if (entries) {
        closedir(entries);
    }
    return found;
}

static json_t *parse_config(const file_bytes *file) {
    size_t start = bytes_start_with(file, BYTE_ORDER_MARK, 3) ? 3 : 0;
    if (file->size > LONGEST_CONFIG) {
        complain("%s: it is longer than the limit of %d MiB", file->path, LONGEST_CONFIG >> 20);
        return NULL;
    }
    json_error_t error;
    json_t *config = json_loadb(file->data + start, file->size - start, 0, &error);
    if (!config) {
        complain("%s, line %d: not JSON in UTF-8: %s", file->path, error.line, error.text);
    } else if (!json_is_object(config)) {
        complain("%s: it holds no JSON object", file->path);
        json_decref(config);
        return NULL;
    }
    return config;
}

json_t *read_config(const char *folder) {
    if (access(path_in(folder, ".").text, F_OK) != 0) {
        complain("%s is not a folder; get a model's with: hf download NAME --local-dir FOLDER",
                 folder);
        return NULL;
    }
    const file_path path = path_in(folder, CONFIG_FILE);
    file_bytes file;
    json_t *config = bytes_load(path.text, &file) ? parse_config(&file) : NULL;
    bytes_free(&file);
    return config;
}

bool find_weights(const char *folder, bool *found) {
    static const char *const others[] = {"*model*.bin", "*.pt",   "*.pth", "*.h5",
                                         "*.msgpack",   "*.gguf", "*.onnx"};
    *found = folder_has(folder, "*.safetensors") || folder_has(folder, "*.safetensors.index.json");
    for (size_t i = 0; !*found && i < COUNT_OF(others); i++) {
        if (folder_has(folder, others[i])) {
            return FAIL("%s has its weights in %s, but only safetensors are read; "
                        "save_pretrained in transformers writes those",
                        folder, others[i]);
        }
    }
    return true;
}

static void write_json(FILE *out, const void *config) {
    json_dumpf(config, out, JSON_INDENT(2));
    fputc('\n', out);
}

static void write_bytes(FILE *out, const void *user) {
    const file_bytes *file = user;
    fwrite(file->data, 1, file->size, out);
}

static bool copy_if_there(const char *source, const char *folder, const char *name) {
    const file_path from = path_in(source, name);
    if (access(from.text, F_OK) != 0) {
        return true;
    }
    file_bytes file;
    bool copied = bytes_load(from.text, &file) &&
                  replace_file(path_in(folder, name).text, write_bytes, &file);
    bytes_free(&file);
    return copied;
}

bool write_descriptions(const char *folder, const json_t *config, const char *source) {
    static const char *const companions[] = {
        "added_tokens.json",    "chat_template.jinja", "generation_config.json",  "merges.txt",
        "tokenizer.json",       "tokenizer.model",     "special_tokens_map.json", "vocab.json",
        "tokenizer_config.json"};
    json_t *own = json_deep_copy(config);
    json_object_del(own, "torch_dtype");
    bool written =
        (json_object_set_new(own, "dtype", json_string("float32")) == 0 || FAIL("out of memory")) &&
        replace_file(path_in(folder, CONFIG_FILE).text, write_json, own);
    json_decref(own);
    for (size_t i = 0; written && source && i < COUNT_OF(companions); i++) {
        written = copy_if_there(source, folder, companions[i]);
    }
    return written;
}
