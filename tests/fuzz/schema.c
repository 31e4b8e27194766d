/* The JSON that the trainer keeps in a saved model, and then a table that is read by it. */
#include "examples/train/columns/schema_json.h"
#include "examples/train/history.h"
#include "tests/fuzz/tables.h"

static void use_schema(json_t *saved, int version, const char *path) {
    problem task = {0};
    if (schema_from_json(saved, version, &task.meaning) && task.meaning.input_count < 1000) {
        read_to_predict(path, &task.meaning);
        load_and_check(&(train_options){.data = path, .label = "y", .init = "model"}, &task);
    }
    problem_free(&task);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_error_t end;
    json_t *notes = json_loadb((const char *)data, size, JSON_DISABLE_EOF_CHECK, &end);
    if (!notes) {
        return 0;
    }
    memory_file table = file_with(data + end.position, size - (size_t)end.position);
    use_schema(json_object_get(notes, "schema"), 1, table.path);
    use_schema(json_object_get(notes, "schema"), 2, table.path);
    close(table.descriptor);

    run_history history = {0};
    int64_t epochs = 0;
    if (history_from_json(json_object_get(notes, "history"), false, &history, &epochs)) {
        require(history.count == 0 || history.points[history.count - 1].epoch == epochs);
    }
    json_decref(notes);
    return 0;
}
