/* Reads a program's JSON lines. Anything else among them fails the test. */
#ifndef DPAR_TESTS_PROGRAMS_JSON_LINES_H
#define DPAR_TESTS_PROGRAMS_JSON_LINES_H

#include "tests/programs/command.h"

/* The number under `key` in each line; NaN for null. */
floats json_column(outcome result, const char *key);

#endif
