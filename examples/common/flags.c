#include "examples/common/flags.h"

#include "examples/common/program.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_CAPACITY 256
#define HELP_COLUMN 28

void usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_name());
    exit(EXIT_USAGE);
}

void add_flags(flag_table *table, const flag *flags, size_t count) {
    assert(table->count + count <= FLAG_TABLE_CAPACITY);
    memcpy(&table->entries[table->count], flags, count * sizeof *flags);
    table->count += count;
}

/* How the value is written in the help: "N", or "sgd|adamw". */
static void describe_value(const flag *entry, char text[TEXT_CAPACITY]) {
    snprintf(text, TEXT_CAPACITY, "%s", entry->value_name ? entry->value_name : "");
    for (int i = 0; entry->choices && entry->choices[i]; i++) {
        size_t used = strlen(text);
        snprintf(text + used, TEXT_CAPACITY - used, "%s%s", i > 0 ? "|" : "", entry->choices[i]);
    }
}

bool format_flag_value(const flag *entry, char *text, size_t capacity) {
    text[0] = '\0';
    if (entry->text && *entry->text) {
        snprintf(text, capacity, "%s", *entry->text);
    } else if (entry->integer && (double)*entry->integer >= entry->minimum) {
        snprintf(text, capacity, "%" PRId64, *entry->integer);
    } else if (entry->real && *entry->real >= entry->minimum) {
        snprintf(text, capacity, "%g", *entry->real);
        if (strtod(text, NULL) != *entry->real) {
            snprintf(text, capacity, "%.17g", *entry->real);
        }
    } else if (entry->choice) {
        snprintf(text, capacity, "%s", entry->choices[*entry->choice]);
    }
    for (int i = 0; entry->list && i < entry->list->count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, capacity - used, "%s%" PRId64, i > 0 ? "," : "",
                 entry->list->values[i]);
    }
    return text[0] != '\0' || entry->list;
}

static void print_help(const char *summary, const flag *flags, size_t count) {
    printf("Usage: %s [OPTION]...\n%s\n\nOptions, with their defaults:\n", program_name(), summary);
    for (size_t i = 0; i < count; i++) {
        char value[TEXT_CAPACITY];
        describe_value(&flags[i], value);
        int width = HELP_COLUMN - 1 - (int)strlen(flags[i].name);
        printf("  %s %-*s %s", flags[i].name, width, value, flags[i].help);
        if (format_flag_value(&flags[i], value, sizeof value) && value[0] != '\0') {
            printf(" (%s)", value);
        }
        printf("\n");
    }
    printf("  %-*s %s\n", HELP_COLUMN, "--help", "show this text");
}

static void check_range(const flag *entry, double value, const char *text) {
    if (value < entry->minimum) {
        usage_error("%s must be at least %.15g, not '%s'", entry->name, entry->minimum, text);
    }
    bool too_large = entry->exclude_maximum ? value >= entry->maximum : value > entry->maximum;
    if (entry->maximum != 0 && too_large) {
        usage_error("%s must be %s %.15g, not '%s'", entry->name,
                    entry->exclude_maximum ? "below" : "at most", entry->maximum, text);
    }
}

/* Reads the number at `*cursor`, somewhere in `text`, and moves past it. */
static int64_t read_integer(const flag *entry, const char *text, const char **cursor) {
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(*cursor, &end, 10);
    bool list_goes_on = entry->list && end[0] == ',' && end[1] != '\0';
    if (end == *cursor || (*end != '\0' && !list_goes_on)) {
        usage_error("%s takes %s, not '%s'", entry->name,
                    entry->list ? "whole numbers separated by commas" : "a whole number", text);
    }
    if (errno == ERANGE) {
        usage_error("%s is out of range: '%s'", entry->name, text);
    }
    check_range(entry, (double)value, text);
    *cursor = list_goes_on ? end + 1 : end;
    return value;
}

static void store_list(const flag *entry, const char *text) {
    flag_list *list = entry->list;
    list->count = 0;
    for (const char *cursor = text; *cursor != '\0';) {
        if (list->count == FLAG_LIST_CAPACITY) {
            usage_error("%s takes at most %d numbers", entry->name, FLAG_LIST_CAPACITY);
        }
        list->values[list->count++] = read_integer(entry, text, &cursor);
    }
}

static void store_real(const flag *entry, const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(value)) {
        usage_error("%s takes a number, not '%s'", entry->name, text);
    }
    check_range(entry, value, text);
    *entry->real = value;
}

static void store_choice(const flag *entry, const char *text) {
    for (int i = 0; entry->choices[i]; i++) {
        if (strcasecmp(entry->choices[i], text) == 0) {
            *entry->choice = i;
            return;
        }
    }
    char choices[TEXT_CAPACITY];
    describe_value(entry, choices);
    usage_error("%s takes %s, not '%s'", entry->name, choices, text);
}

static void store_value(const flag *entry, const char *text) {
    if (entry->text) {
        *entry->text = text;
    } else if (entry->texts) {
        if (entry->texts->count == FLAG_LIST_CAPACITY) {
            usage_error("%s may be given at most %d times", entry->name, FLAG_LIST_CAPACITY);
        }
        entry->texts->values[entry->texts->count++] = text;
    } else if (entry->integer) {
        const char *cursor = text;
        *entry->integer = read_integer(entry, text, &cursor);
    } else if (entry->real) {
        store_real(entry, text);
    } else if (entry->list) {
        store_list(entry, text);
    } else {
        store_choice(entry, text);
    }
}

static const flag *find_flag(const char *argument, const flag *flags, size_t count) {
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < count; i++) {
        bool named =
            strlen(flags[i].name) == length && strncmp(flags[i].name, argument, length) == 0;
        if (named || (argument[0] != '-' && flags[i].takes_bare_argument)) {
            return &flags[i];
        }
    }
    usage_error("%s '%s'", argument[0] == '-' ? "unknown option" : "unexpected argument", argument);
}

/* `arguments` ends with NULL. Returns how many of them the flag took. */
static int apply_flag(const flag *entry, char *const *arguments) {
    const char *equals = strchr(arguments[0], '=');
    if (entry->given) {
        *entry->given = true;
    }
    if (arguments[0][0] != '-') {
        store_value(entry, arguments[0]);
        return 1;
    }
    if (entry->toggle) {
        if (equals) {
            usage_error("%s takes no value", entry->name);
        }
        *entry->toggle = true;
        return 1;
    }
    if (equals) {
        store_value(entry, equals + 1);
        return 1;
    }
    if (!arguments[1] || strncmp(arguments[1], "--", 2) == 0) {
        usage_error("%s needs a value", entry->name);
    }
    store_value(entry, arguments[1]);
    return 2;
}

void parse_flags(int argc, char **argv, const char *summary, const flag *flags, size_t count) {
    /* Help comes first, while the variables still hold the defaults. */
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(summary, flags, count);
            exit(exit_status(true));
        }
    }
    for (int i = 1; i < argc;) {
        i += apply_flag(find_flag(argv[i], flags, count), &argv[i]);
    }
}
