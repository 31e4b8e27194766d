/* Runs shell commands in a scratch folder, with the built programs first on the PATH and the root
 * of the sources in $SOURCE. Each test gets an empty folder. */
#ifndef DPAR_TESTS_PROGRAMS_COMMAND_H
#define DPAR_TESTS_PROGRAMS_COMMAND_H

#include "tests/support/support.h"

/* The text lasts until the test ends. */
typedef struct outcome {
    int status; /* 128 and up: ended by a signal */
    const char *output;
    const char *errors;
} outcome;

/* Also makes the command and what it printed the context of later failures. */
outcome shell(const char *format, ...) DP_PRINTF(1, 2);

/* As shell, and the status must be 0. */
#define SUCCEEDS(...) expect_status(shell(__VA_ARGS__), 0)
outcome expect_status(outcome result, int status);

/* The command printed nothing, and its error has the given part. */
void assert_refused(outcome result, int status, const char *part);

/* A path inside the scratch folder. */
const char *scratch_path(const char *name);

#endif
