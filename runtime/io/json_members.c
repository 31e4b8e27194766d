#include "runtime/io/json_members.h"

#include "runtime/io/printable.h"

typedef struct cursor {
    const char *text;
    size_t length;
    size_t first_byte;
    size_t at;
} cursor;

static dp_status damaged(const cursor *from, const char *why) {
    return DP_FAIL(DP_ERROR_FORMAT, "its header is damaged at byte %zu: %s",
                   from->first_byte + from->at, dp_printable(why).text);
}

static bool is_space(char character) {
    return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

static void skip_spaces(cursor *from) {
    while (from->at < from->length && is_space(from->text[from->at])) {
        from->at++;
    }
}

/* Passes over the mark, if it comes next. */
static bool take_mark(cursor *from, char mark) {
    skip_spaces(from);
    bool found = from->at < from->length && from->text[from->at] == mark;
    from->at += found;
    return found;
}

static dp_status take_value(cursor *from, json_t **value) {
    json_error_t error;
    *value = json_loadb(from->text + from->at, from->length - from->at,
                        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    if (*value == NULL && dp_json_ran_out_of_memory(&error)) {
        return DP_FAIL(DP_ERROR_OUT_OF_MEMORY, "out of host memory for its header");
    }
    from->at += (size_t)error.position;
    return *value != NULL ? DP_OK : damaged(from, error.text);
}

static dp_status take_pair(cursor *from, json_t **key, json_t **value) {
    DP_TRY(take_value(from, key));
    if (!json_is_string(*key)) {
        return damaged(from, "string expected");
    }
    return take_mark(from, ':') ? take_value(from, value) : damaged(from, "':' expected");
}

static dp_status take_member(cursor *from, dp_member_reader read, void *context) {
    json_t *key = NULL;
    json_t *value = NULL;
    dp_status status = take_pair(from, &key, &value);
    status = status != DP_OK ? status : read(context, json_string_value(key), value);
    json_decref(value);
    json_decref(key);
    return status;
}

dp_status dp_read_json_members(const char *text, size_t length, size_t first_byte,
                               dp_member_reader read, void *context) {
    cursor from = {text, length, first_byte, 0};
    if (!take_mark(&from, '{')) {
        return damaged(&from, "'{' expected");
    }
    for (bool first = true; !take_mark(&from, '}'); first = false) {
        if (!first && !take_mark(&from, ',')) {
            return damaged(&from, "',' or '}' expected");
        }
        DP_TRY(take_member(&from, read, context));
    }
    skip_spaces(&from);
    return from.at == length ? DP_OK : damaged(&from, "end of header expected");
}
