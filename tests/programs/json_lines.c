#include "tests/programs/json_lines.h"

#include <jansson.h>

static float number_in(const char *line, size_t length, const char *key) {
    json_error_t error;
    json_t *object = json_loadb(line, length, JSON_REJECT_DUPLICATES, &error);
    if (!object) {
        FAIL("a line is not JSON: %s", error.text);
    }
    const json_t *value = json_object_get(object, key);
    bool present = json_is_number(value) || json_is_null(value);
    float number = json_is_number(value) ? (float)json_number_value(value) : NAN;
    json_decref(object);
    if (!present) {
        FAIL("a line has no number called %s", key);
    }
    return number;
}

floats json_column(outcome result, const char *key) {
    floats column = filled((int64_t)strlen(result.output), 0);
    column.count = 0;
    for (const char *line = result.output; *line != '\0';) {
        size_t length = strcspn(line, "\n");
        ASSERT(line[length] == '\n');
        column.at[column.count++] = number_in(line, length, key);
        line += length + 1;
    }
    return column;
}
