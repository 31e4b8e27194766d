#include "examples/train/saved_model.h"

#include "examples/common/program.h"
#include "examples/train/columns/schema_json.h"
#include "examples/train/imported.h"

#include <stdlib.h>
#include <string.h>

#define NOTES_KEY "dpar-train"
#define NOTES_VERSION 2

/* A header may have 100 MB. The rest is for the tensors' entries and the history. */
#define MAX_NOTES_MB 99

static bool refuse_notes(const saved_model *saved) {
    return FAIL("%s: its " NOTES_KEY " metadata is damaged, or from a later version", saved->path);
}

bool saved_model_open(const char *path, bool needs_notes, saved_model *saved) {
    *saved = (saved_model){.path = path};
    if (!succeeded(dp_checkpoint_open(path, &saved->checkpoint))) {
        return false;
    }
    const char *text = dp_checkpoint_metadata(saved->checkpoint, NOTES_KEY);
    if (!text) {
        return !needs_notes ||
               FAIL("%s was not written by --save, so only --init can use it", path);
    }
    saved->notes = json_loads(text, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(saved->notes, "version"));
    saved->version = version >= 1 && version <= NOTES_VERSION ? (int)version : 0;
    return saved->version > 0 || refuse_notes(saved);
}

void saved_model_close(saved_model *saved) {
    json_decref(saved->notes);
    dp_checkpoint_destroy(saved->checkpoint);
}

const json_t *saved_settings(const saved_model *saved) {
    return json_object_get(saved->notes, "settings");
}

const char *saved_folder(const saved_model *saved) {
    return json_string_value(json_object_get(saved->notes, "folder"));
}

const char *saved_onnx_path(const saved_model *saved) {
    static const char prefix[] = "--model=";
    for (size_t i = 0; i < json_array_size(saved_settings(saved)); i++) {
        const char *setting = json_string_value(json_array_get(saved_settings(saved), i));
        if (setting && strncmp(setting, prefix, strlen(prefix)) == 0) {
            return setting + strlen(prefix);
        }
    }
    return NULL;
}

static bool has_setting(const saved_model *saved, const char *wanted) {
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(saved_settings(saved)); i++) {
        const char *setting = json_string_value(json_array_get(saved_settings(saved), i));
        found = setting && strcmp(setting, wanted) == 0;
    }
    return found;
}

bool saved_schema(const saved_model *saved, schema *meaning) {
    /* Version 1 knows the decimal mark only if it was given. */
    if (saved->version == 1 && has_setting(saved, "--decimal=comma")) {
        meaning->decimal_mark = ',';
    } else if (saved->version == 1 && has_setting(saved, "--decimal=point")) {
        meaning->decimal_mark = '.';
    }
    return schema_from_json(json_object_get(saved->notes, "schema"), saved->version, meaning) ||
           refuse_notes(saved);
}

bool resume_run(const saved_model *saved, train_run *run) {
    const schema *meaning = &run->task.meaning;
    if (json_integer_value(json_object_get(saved->notes, "data_checksum")) != run->task.checksum ||
        run->options->no_normalize == meaning->standardised) {
        return FAIL(
            "%s was trained on other rows than these, or chose or scaled them by other options; "
            "to carry its weights over, use --init",
            saved->path);
    }
    dp_loader_info position = DP_SIZED(dp_loader_info);
    if (!succeeded(dp_checkpoint_load(
            run->model.module, saved->checkpoint,
            DP_LOAD_OPTIONS(.optimizer = run->model.optimizer, .loader = run->loader))) ||
        !succeeded(dp_get_loader_info(run->loader, &position))) {
        return false;
    }
    run->loss_sum = json_number_value(json_object_get(saved->notes, "loss_sum"));
    return (history_from_json(json_object_get(saved->notes, "history"), meaning->regression,
                              &run->history, &run->epochs_done) &&
            position.epoch == run->epochs_done) ||
           refuse_notes(saved);
}

/* The caller frees it. NULL after a complaint. */
static char *write_notes(const train_run *run) {
    char *folder = run->options->data || run->options->test || run->options->model
                       ? realpath(".", NULL)
                       : NULL;
    train_options options = *run->options; /* after --init, the schema has overruled these two */
    options.no_normalize = !run->task.meaning.standardised;
    options.regression = run->task.meaning.regression;
    json_t *notes = json_pack("{si so so? so sI so sf}", "version", NOTES_VERSION, "settings",
                              lasting_settings(&options), "folder", json_string(folder), "schema",
                              schema_to_json(&run->task.meaning), "data_checksum",
                              (json_int_t)run->task.checksum, "history",
                              history_to_json(&run->history), "loss_sum", run->loss_sum);
    char *text = json_dumps(notes, JSON_COMPACT);
    json_decref(notes);
    free(folder);
    if (!text) {
        complain("out of memory for the metadata of %s", run->options->save);
    }
    return text;
}

bool can_save_run(const train_run *run) {
    char *text = write_notes(run);
    if (!text) {
        return false;
    }
    /* The header holds the notes as a string, with a backslash before each of these. */
    size_t bytes = 0;
    for (const char *at = text; *at != '\0'; at++) {
        bytes += *at == '"' || *at == '\\' ? 2 : 1;
    }
    free(text);
    return bytes <= MAX_NOTES_MB * (size_t)1000000 ||
           FAIL("%s could not be saved: the description of its columns takes %zu bytes, past the "
                "limit of %d MB; shorten their names, or use fewer",
                run->options->save, bytes, MAX_NOTES_MB);
}

bool save_run(const train_run *run, const char *path) {
    if (is_onnx_path(path)) {
        return imported_save(run->options->imported, run->model.module, path);
    }
    char *text = write_notes(run);
    const dp_metadata metadata = {NOTES_KEY, text};
    bool written =
        text && succeeded(dp_checkpoint_save(
                    run->model.module, path,
                    DP_SAVE_OPTIONS(.optimizer = run->model.optimizer, .loader = run->loader,
                                    .metadata = &metadata, .metadata_count = 1)));
    free(text);
    return written;
}
