/* What every program needs: messages, exit statuses, a clock, and names for the library's enums.
 *
 * By convention, a function that returns false has already said why. */
#ifndef EXAMPLES_COMMON_PROGRAM_H
#define EXAMPLES_COMMON_PROGRAM_H

#include <dpar/dpar.h>

#include <stdarg.h>
#include <stdbool.h>

#define EXIT_USAGE 2
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

const char *program_name(void);

/* Writes a line to standard error, after the program's name. */
void print_message(const char *format, va_list arguments) DP_PRINTF(1, 0);
void complain(const char *format, ...) DP_PRINTF(1, 2);

/* Complains and is false. A macro, so that analysers see the value. */
#define FAIL(...) (complain(__VA_ARGS__), false)

/* Whether a library call succeeded; if not, it prints the library's message. */
static inline bool succeeded(dp_status status) {
    return status == DP_OK || FAIL("%s", dp_last_error());
}

/* Zeroed memory for `count` elements, or NULL after a complaint. */
void *allocate(int64_t count, size_t element_size);

/* As realloc, for `count` elements; after a complaint, NULL. */
void *reallocate(void *memory, int64_t count, size_t element_size);

/* What main returns. Output that could not be written is a failure too. */
int exit_status(bool success);

/* Seconds on a monotonic clock. */
double seconds_now(void);

/* Indexed by dp_precision and by dp_collective. Each ends with NULL, to serve as a flag's choices.
 */
extern const char *const precision_names[];
extern const char *const collective_names[];

#endif
