/* The first byte picks the request, and the rest is the file. */
#include "examples/train/files/csv.h"
#include "tests/fuzz/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const labels[] = {"label", "1", "-1", NULL};
    if (size == 0) {
        return 0;
    }
    column_scheme model = {.feature_count = 2, .label_place = 2};
    require(names_append(&model.feature_names, "a", 0) &&
            names_append(&model.feature_names, "b", 1));
    const table_request request = {
        .label = labels[data[0] & 3],
        .regression = data[0] & 4,
        .like = data[0] & 8 ? &model : NULL,
        .features_only = (data[0] & 24) == 24,
        .header = (header_rule)((data[0] >> 5) % 3),
        .decimal_mark = "\0\0\0\0\0\0.,"[data[0] >> 5],
    };
    table content = {0};
    const file_bytes file = {"input", (const char *)data + 1, .size = size - 1};
    check_and_free(parse_csv(&file, &request, &content), &request, &content);
    names_free(&model.feature_names);
    return 0;
}
