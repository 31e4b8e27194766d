/* What the command line says about a file, and how large one may be. */
#ifndef EXAMPLES_TRAIN_FILES_REQUEST_H
#define EXAMPLES_TRAIN_FILES_REQUEST_H

#include "examples/common/flags.h"

#define MAX_ROWS INT32_MAX
#define MAX_COLUMNS (1 << 20)
#define MAX_CLASSES (1 << 16)

typedef enum header_rule { HEADER_AUTO, HEADER_YES, HEADER_NO } header_rule;

/* A column is given by its name, or by its number from 1. What is NULL or 0 is found out. */
typedef struct table_request {
    const char *label;
    const char *id;
    flag_texts ignore;
    flag_texts categorical;
    bool regression;
    bool features_only;  /* labels are not read, and need not be there */
    bool whole_features; /* the model takes integers */
    header_rule header;
    const char *encoding;
    char separator; /* a space stands for any run of spaces and tabs */
    char decimal_mark;
} table_request;

#endif
