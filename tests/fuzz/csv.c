/* The first byte picks the options. Then comes a table to train on and, after a form feed, a later
 * one, which is read by the first's schema as a saved model holds it. */
#include "examples/train/columns/schema_json.h"
#include "tests/fuzz/tables.h"

#include <string.h>

static train_options options_from(uint8_t choice, const char *path) {
    static const char *const labels[] = {"label", "1", "-1", "y"};
    int rare = choice >> 4;
    return (train_options){
        .data = path,
        .label = labels[choice & 3],
        .regression = choice & 4,
        .holdout = choice & 8 ? 0.3 : 0,
        .header = rare == 1 || rare == 2 ? rare : 0,
        .decimal = rare == 3 || rare == 4 ? rare - 2 : 0,
        .no_normalize = rare == 5,
        .ignore = {rare == 6, {"2"}},
        .categorical = {rare == 7, {"1,-2"}},
        .encoding = rare == 8 ? "shift_jis" : NULL,
        .separator = rare > 10 ? rare - 10 : 0,
    };
}

static void use_later(json_t *saved, train_options options, const problem *first,
                      const char *later) {
    problem task = {0};
    require(schema_from_json(saved, 2, &task.meaning));
    read_to_predict(later, &task.meaning);

    /* Whatever was guessed about a table, resuming must find the same rows in it. */
    options.resume = "model";
    require(load_and_check(&options, &task) && task.checksum == first->checksum);

    problem tuned = {0};
    options.resume = NULL;
    options.init = "model";
    options.data = later;
    require(schema_from_json(saved, 2, &tuned.meaning));
    load_and_check(&options, &tuned);
    problem_free(&task);
    problem_free(&tuned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    const uint8_t *end = data + size;
    const uint8_t *feed = memchr(data + 1, '\f', size - 1);
    memory_file first = file_with(data + 1, (size_t)((feed ? feed : end) - data - 1));
    memory_file later = file_with(feed ? feed + 1 : end, feed ? (size_t)(end - feed - 1) : 0);
    const train_options options = options_from(data[0], first.path);
    problem task = {0};
    if (load_and_check(&options, &task)) {
        json_t *saved = schema_to_json(&task.meaning);
        require(saved != NULL);
        use_later(saved, options, &task, feed ? later.path : first.path);
        json_decref(saved);
    }
    problem_free(&task);
    close(first.descriptor);
    close(later.descriptor);
    return 0;
}
