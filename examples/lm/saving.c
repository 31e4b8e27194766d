#include "examples/lm/saving.h"

#include "examples/common/program.h"
#include "examples/lm/folder.h"
#include "examples/lm/weights.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTES_KEY "dpar-lm"
enum { NOTES_VERSION = 1 };

bool open_saved_run(const char *folder, lm_run *run, const json_t **settings) {
    const file_path path = path_in(folder, STATE_FILE);
    if (access(path.text, F_OK) != 0) {
        return FAIL("%s: %s; --resume takes a folder that --save wrote, and --model any other",
                    path.text, strerror(errno));
    }
    if (!succeeded(dp_checkpoint_open(path.text, &run->state))) {
        return false;
    }
    const char *text = dp_checkpoint_metadata(run->state, NOTES_KEY);
    run->notes = text ? json_loads(text, 0, NULL) : NULL;
    if (json_integer_value(json_object_get(run->notes, "version")) > NOTES_VERSION) {
        return FAIL("%s was written by a later dpar-lm", path.text);
    }
    json_int_t steps = 0;
    json_int_t rows = 0;
    if (json_unpack(run->notes, "{sI sI so sO}", "steps", &steps, "rows", &rows, "settings",
                    settings, "config", &run->config) != 0 ||
        steps < 0 || steps > INT32_MAX || rows < 0 || rows > INT64_MAX / 2) {
        return FAIL("%s has no sound description of a run of dpar-lm", path.text);
    }
    run->steps_done = steps;
    run->rows_done = rows;
    return true;
}

void warn_of_other_data(const lm_run *run) {
    if (run->notes &&
        json_integer_value(json_object_get(run->notes, "data")) != corpus_checksum(&run->data)) {
        complain("the run in %s had other tokens than %s", run->options.resume,
                 run->data.file.path);
    }
}

static bool is_same_folder(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return a && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool make_folders(const char *folder) {
    file_path path = path_in(folder, "");
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool made = access(path.text, F_OK) == 0 || mkdir(path.text, ACCESSPERMS) == 0;
        *slash = '/';
        if (!made) {
            return false;
        }
    }
    return access(path.text, W_OK | X_OK) == 0;
}

bool prepare_to_save(const lm_run *run) {
    const char *folder = run->options.save;
    if (!*folder) {
        return FAIL("--save needs a folder's name");
    }
    if (is_same_folder(run->options.model, folder) && folder_has(folder, "*.safetensors") &&
        !folder_has(folder, STATE_FILE)) {
        return FAIL("--save would overwrite the pretrained weights in %s; give another folder",
                    folder);
    }
    return make_folders(folder) || FAIL("cannot save in %s: %s", folder, strerror(errno));
}

static bool save_state(const lm_run *run) {
    json_t *notes = json_pack("{si sI sI sI so sO}", "version", NOTES_VERSION, "steps",
                              (json_int_t)run->steps_done, "rows", (json_int_t)run->rows_done,
                              "data", (json_int_t)corpus_checksum(&run->data), "settings",
                              lasting_lm_settings(&run->options), "config", run->config);
    char *text = json_dumps(notes, JSON_COMPACT);
    const dp_metadata metadata = {NOTES_KEY, text};
    bool saved = (text || FAIL("out of memory")) &&
                 succeeded(dp_checkpoint_save(
                     run->handles.module, path_in(run->options.save, STATE_FILE).text,
                     DP_SAVE_OPTIONS(.optimizer = run->handles.optimizer, .metadata = &metadata,
                                     .metadata_count = 1)));
    free(text);
    json_decref(notes);
    return saved;
}

bool save_lm_run(const lm_run *run) {
    if (!team_leads(&run->team)) {
        return !run->options.training.sharded || training_send_shard(&run->handles);
    }
    const char *folder = run->options.save;
    const char *source = source_folder(&run->options);
    return save_state(run) && save_pretrained(run->handles.module, &run->model, folder) &&
           write_descriptions(folder, run->config, is_same_folder(source, folder) ? NULL : source);
}
