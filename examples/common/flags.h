/* Command-line flags, described by a table. Both "--name VALUE" and "--name=VALUE" work. */
#ifndef EXAMPLES_COMMON_FLAGS_H
#define EXAMPLES_COMMON_FLAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FLAG_LIST_CAPACITY 64
#define FLAG_TABLE_CAPACITY 64

/* Whole numbers separated by commas. The empty text is the empty list. */
typedef struct flag_list {
    int count;
    int64_t values[FLAG_LIST_CAPACITY];
} flag_list;

/* The values of a flag that may be given more than once. */
typedef struct flag_texts {
    int count;
    const char *values[FLAG_LIST_CAPACITY];
} flag_texts;

typedef struct flag {
    const char *name;       /* with its dashes */
    const char *value_name; /* stands for the value in the help; a choice needs none */
    const char *help;

    /* Set exactly one. It holds the default, which the help shows. */
    bool *toggle; /* takes no value */
    const char **text;
    flag_texts *texts;
    int64_t *integer;
    double *real;
    flag_list *list;
    int *choice; /* an index into `choices` */

    const char *const *choices; /* ends with NULL */
    double minimum;             /* of a number, or of each in a list */
    double maximum;             /* 0: no limit */
    bool exclude_maximum;
    bool takes_bare_argument; /* a value with no flag before it goes here too */
    bool *given;              /* optional: set if the flag appears */
} flag;

/* For a program that gathers its flags from several places. */
typedef struct flag_table {
    size_t count;
    flag entries[FLAG_TABLE_CAPACITY];
} flag_table;

void add_flags(flag_table *table, const flag *flags, size_t count);

/* Fills the flags' variables. After --help it exits with 0, and after a mistake, which it explains,
 * with EXIT_USAGE. */
void parse_flags(int argc, char **argv, const char *summary, const flag *flags, size_t count);

/* The variable's value as it would be typed. False for a toggle or texts, or if there is none. */
bool format_flag_value(const flag *entry, char *text, size_t capacity);

/* For mistakes that involve several flags: explains one and exits with EXIT_USAGE. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
