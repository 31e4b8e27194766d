#include "examples/train/saved_model.h"

#include "examples/common/program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NOTES_KEY "dpar-train"
#define NOTES_VERSION 1

static bool refuse_notes(const saved_model *saved) {
    return FAIL("%s: its " NOTES_KEY " metadata is damaged, or from a later version", saved->path);
}

bool saved_model_open(const char *path, bool with_notes, saved_model *saved) {
    *saved = (saved_model){.path = path};
    if (!succeeded(dp_checkpoint_open(path, &saved->checkpoint))) {
        return false;
    }
    if (!with_notes) {
        return true;
    }
    const char *text = dp_checkpoint_metadata(saved->checkpoint, NOTES_KEY);
    if (!text) {
        return FAIL("%s was not written by --save, so only --init can use it", path);
    }
    saved->notes = json_loads(text, 0, NULL);
    return json_integer_value(json_object_get(saved->notes, "version")) == NOTES_VERSION ||
           refuse_notes(saved);
}

void saved_model_close(saved_model *saved) {
    json_decref(saved->notes);
    dp_checkpoint_destroy(saved->checkpoint);
}

const json_t *saved_settings(const saved_model *saved) {
    return json_object_get(saved->notes, "settings");
}

void saved_widths(const saved_model *saved, flag_list *hidden) {
    for (int layer = 0; layer <= FLAG_LIST_CAPACITY; layer++) {
        char name[32];
        snprintf(name, sizeof name, "%d.weight", 2 * layer);
        dp_shape shape = dp_checkpoint_shape(saved->checkpoint, name);
        if (shape.rank != 2) {
            return;
        }
        hidden->count = layer;
        if (layer > 0) {
            hidden->values[layer - 1] = shape.dims[1];
        }
    }
}

bool saved_schema(const saved_model *saved, schema *meaning) {
    return schema_from_json(json_object_get(saved->notes, "schema"), meaning) ||
           refuse_notes(saved);
}

bool load_weights(const saved_model *saved, dp_module *module) {
    return succeeded(dp_checkpoint_load(module, saved->checkpoint, NULL));
}

static bool restore_history(const json_t *history, train_run *run) {
    bool complete = true;
    for (size_t i = 0; complete && i < json_array_size(history); i++) {
        const json_t *epoch = json_array_get(history, i);
        const json_t *score = json_array_get(epoch, 1);
        complete = run_record_epoch(
            run, (epoch_result){json_number_value(json_array_get(epoch, 0)),
                                json_is_number(score) ? json_number_value(score) : NAN});
    }
    return complete;
}

bool resume_run(const saved_model *saved, train_run *run) {
    if (json_integer_value(json_object_get(saved->notes, "data_checksum")) != run->task.checksum) {
        return FAIL(
            "%s was trained on other rows than these, or chose or scaled them by other options; "
            "to carry its weights over, use --init",
            saved->path);
    }
    dp_loader_info position = DP_SIZED(dp_loader_info);
    if (!succeeded(dp_checkpoint_load(
            run->model.module, saved->checkpoint,
            DP_LOAD_OPTIONS(.optimizer = run->model.optimizer, .loader = run->loader))) ||
        !succeeded(dp_get_loader_info(run->loader, &position)) ||
        !restore_history(json_object_get(saved->notes, "history"), run)) {
        return false;
    }
    run->loss_sum = json_number_value(json_object_get(saved->notes, "loss_sum"));
    return position.epoch == run->epochs_done || refuse_notes(saved);
}

static json_t *history_to_json(const train_run *run) {
    json_t *history = json_array();
    for (int64_t i = 0; i < run->epochs_done; i++) {
        const epoch_result *epoch = &run->history[i];
        /* json_real gives NULL for NaN, and "o?" makes that null. */
        json_array_append_new(history,
                              json_pack("[fo?]", epoch->loss, json_real(epoch->test_score)));
    }
    return history;
}

bool save_run(const train_run *run, const char *path) {
    json_t *notes = json_pack(
        "{si so so sI so sf}", "version", NOTES_VERSION, "settings", lasting_settings(run->options),
        "schema", schema_to_json(&run->task.meaning), "data_checksum",
        (json_int_t)run->task.checksum, "history", history_to_json(run), "loss_sum", run->loss_sum);
    char *text = json_dumps(notes, JSON_COMPACT);
    json_decref(notes);
    if (!text) {
        return FAIL("out of memory for the metadata of %s", path);
    }
    const dp_metadata metadata = {NOTES_KEY, text};
    bool written = succeeded(
        dp_checkpoint_save(run->model.module, path,
                           DP_SAVE_OPTIONS(.optimizer = run->model.optimizer, .loader = run->loader,
                                           .metadata = &metadata, .metadata_count = 1)));
    free(text);
    return written;
}
