#include "examples/train/saved_flags.h"

#include <limits.h>

json_t *save_flags(const flag *flags, size_t count) {
    json_t *settings = json_array();
    for (const flag *entry = flags; entry < flags + count; entry++) {
        char value[2 * PATH_MAX];
        /* A path that is not UTF-8 makes no string, and so has to be given again. */
        if (format_flag_value(entry, value, sizeof value)) {
            json_array_append_new(settings, json_sprintf("%s=%s", entry->name, value));
        } else if (entry->toggle && *entry->toggle) {
            json_array_append_new(settings, json_string(entry->name));
        }
    }
    return settings;
}

void restore_flags(const json_t *saved, const char *summary, const flag *flags, size_t count) {
    for (size_t i = 0; i < json_array_size(saved); i++) {
        char *arguments[] = {NULL, (char *)json_string_value(json_array_get(saved, i)), NULL};
        parse_flags(arguments[1] ? 2 : 1, arguments, summary, flags, count);
    }
}
