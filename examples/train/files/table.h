/* What a reader makes of a file, and what it is asked to look for. */
#ifndef EXAMPLES_TRAIN_FILES_TABLE_H
#define EXAMPLES_TRAIN_FILES_TABLE_H

#include "examples/train/files/dataset.h"
#include "examples/train/files/names.h"
#include "examples/train/files/text.h"

#define MAX_VALUES (INT64_C(1) << 30) /* rows times features */
#define MAX_COLUMNS (1 << 20)
#define MAX_CLASSES (1 << 16)

/* Where a file has its features and its label. */
typedef struct column_scheme {
    int64_t feature_count;
    name_list feature_names; /* empty if the file has no header */
    int64_t label_place;     /* the features that come before the label */
} column_scheme;

typedef struct table {
    dataset data; /* a label is an index into `spellings` */
    column_scheme scheme;
    name_list spellings;

    /* For messages about a label: its file, and its column if that is text. */
    name_text label_file;
    int64_t label_column;
} table;

typedef enum header_rule { HEADER_AUTO, HEADER_YES, HEADER_NO } header_rule;

typedef struct table_request {
    const char *label; /* a column's name, or its number from 1; NULL if not given */
    bool regression;
    bool features_only;        /* labels are not read, and need not be there */
    const column_scheme *like; /* the features must be these; NULL for any */
    header_rule header;
    char decimal_mark; /* 0 to find it out */
} table_request;

void table_free(table *content);

/* Whether a size is within the limits. */
bool size_allowed(const char *path, int64_t rows, int64_t columns);

/* Gives the label its index in `spellings`. `origin` is its line, or its row in an array. */
bool set_label(table *content, int64_t row, const char *spelling, int64_t origin);

/* Both print a message about the label at `origin` that names its place. The second is false. */
void mention_label(const table *content, int64_t origin, const char *spelling, const char *remark);
bool refuse_label(const table *content, int64_t origin, const char *spelling, const char *fault);

#endif
