#include "examples/train/files/csv_columns.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NO_COLUMN (-1)

typedef struct columns {
    const char *path;
    const csv_layout *layout;
    const table_request *request;
    int64_t *roles;
    int64_t label; /* its cell in the head */
} columns;

static bool is_filled(const columns *file, int64_t column) {
    return file->layout->head.cells[column].length > 0;
}

/* The cell of the filled column that has `place` others before it. */
static int64_t filled_column(const columns *file, int64_t place) {
    for (int64_t column = 0; column < file->layout->head.count; column++) {
        if (is_filled(file, column) && place-- == 0) {
            return column;
        }
    }
    return NO_COLUMN;
}

/* A name in the very same letter case wins over the others. */
static bool find_named_label(columns *file) {
    const record *head = &file->layout->head;
    const char *wanted = file->request->label;
    int best_match = 0;
    int64_t rival = NO_COLUMN;
    for (int64_t column = 0; column < head->count; column++) {
        name_text name = column_name(head, column);
        int match = (strcmp(folded(name.text).text, folded(wanted).text) == 0) +
                    (strcmp(name.text, wanted) == 0);
        if (match > best_match && is_filled(file, column)) {
            best_match = match;
            file->label = column;
            rival = NO_COLUMN;
        } else if (match == best_match && match > 0) {
            rival = column;
        }
    }
    return rival == NO_COLUMN ||
           refuse_cell(file->path, head, rival,
                       "a second column is called '%s'; give --label a number", wanted);
}

static bool find_numbered_label(columns *file) {
    const record *head = &file->layout->head;
    int64_t place = strtoll(file->request->label, NULL, 10);
    if (place == 0 || place > head->filled || place < -head->filled) {
        return FAIL("%s: --label %s is no column: they are numbered from 1 to %" PRId64, file->path,
                    file->request->label, head->filled);
    }
    file->label = filled_column(file, place > 0 ? place - 1 : head->filled + place);
    return true;
}

static bool refuse_absent_label(const columns *file) {
    const record *head = &file->layout->head;
    const cell *last = &head->cells[head->count - 1];
    name_text line =
        excerpt(head->cells[0].text, (size_t)(last->text + last->length - head->cells[0].text));
    if (!file->request->label) {
        return FAIL("%s: give the label's column with --label; line %" PRId64 " is: %s", file->path,
                    head->line, line.text);
    }
    return FAIL("%s: no column is called '%s'%s; line %" PRId64 " is: %s", file->path,
                file->request->label, file->layout->has_header ? "" : ", and no header was found",
                head->line, line.text);
}

static bool matches_by_name(const columns *file) {
    const column_scheme *like = file->request->like;
    return like && like->feature_names.count > 0 && file->layout->has_header;
}

static bool find_label(columns *file) {
    const table_request *request = file->request;
    const record *head = &file->layout->head;
    if (request->features_only && head->filled == request->like->feature_count) {
        return true;
    }
    if (label_is_named(request) && file->layout->has_header && !find_named_label(file)) {
        return false;
    }
    if (file->label != NO_COLUMN || (request->features_only && matches_by_name(file))) {
        return true;
    }
    if (request->label && !label_is_named(request)) {
        return find_numbered_label(file);
    }
    if (request->like && !file->layout->has_header) {
        file->label = filled_column(file, request->like->label_place);
    }
    return file->label != NO_COLUMN || request->features_only || refuse_absent_label(file);
}

/* Numbers the features in the file's own order. */
static bool describe(const columns *file, column_scheme *scheme) {
    const record *head = &file->layout->head;
    for (int64_t column = 0; column < head->count; column++) {
        if (!is_filled(file, column)) {
            file->roles[column] = ROLE_EMPTY;
        } else if (column == file->label) {
            file->roles[column] = file->request->features_only ? ROLE_UNUSED : ROLE_LABEL;
            scheme->label_place = scheme->feature_count;
        } else {
            file->roles[column] = scheme->feature_count++;
            if (file->layout->has_header &&
                !names_append(&scheme->feature_names, folded(column_name(head, column).text).text,
                              column)) {
                return false;
            }
        }
    }
    return scheme->feature_count > 0 ||
           FAIL("%s has no column but the label's; cells are separated by , ; | or tabs",
                file->path);
}

static bool same_names(const name_list *ours, const name_list *theirs) {
    bool same = ours->count == theirs->count;
    for (int64_t i = 0; same && i < ours->count; i++) {
        same = strcmp(ours->entries[i]->text, theirs->entries[i]->text) == 0;
    }
    return same;
}

static bool reorder(const columns *file, const name_list *ours, const name_list *wanted) {
    for (int64_t i = 0; i < ours->count; i++) {
        const name_entry *own = ours->entries[i];
        const name_entry *feature = names_find(wanted, own->text);
        name_text shown = excerpt(own->text, strlen(own->text));
        if (feature && names_find(ours, own->text) != own) {
            return refuse_cell(file->path, &file->layout->head, own->origin,
                               "a second column is called '%s'", shown.text);
        }
        if (!feature) {
            complain("%s: the model does not use the column '%s'", file->path, shown.text);
        }
        file->roles[own->origin] = feature ? feature->index : ROLE_UNUSED;
    }
    for (int64_t i = 0; i < wanted->count; i++) {
        const char *name = wanted->entries[i]->text;
        if (!names_find(ours, name) || names_find(wanted, name)->index != i) {
            return FAIL("%s lacks the model's column '%s'", file->path,
                        excerpt(name, strlen(name)).text);
        }
    }
    return true;
}

static bool match_model(const columns *file, const column_scheme *scheme) {
    const column_scheme *like = file->request->like;
    if (matches_by_name(file)) {
        return same_names(&scheme->feature_names, &like->feature_names) ||
               reorder(file, &scheme->feature_names, &like->feature_names);
    }
    return scheme->feature_count == like->feature_count ||
           FAIL("%s: a row has %" PRId64 " features, but the model takes %" PRId64, file->path,
                scheme->feature_count, like->feature_count);
}

bool assign_roles(const char *path, const csv_layout *layout, const table_request *request,
                  int64_t *roles, table *content) {
    columns file = {path, layout, request, roles, NO_COLUMN};
    if (!find_label(&file) || !describe(&file, &content->scheme) ||
        (request->like && !match_model(&file, &content->scheme))) {
        return false;
    }
    if (layout->has_row_names) {
        roles[0] = ROLE_UNUSED;
        complain("%s: column 1 has no name, so it is taken for the rows' names", path);
    }
    content->label_column = file.label + 1;
    content->data.columns = (request->like ? request->like : &content->scheme)->feature_count;
    return true;
}
