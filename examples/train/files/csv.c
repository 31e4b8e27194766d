#include "examples/train/files/csv.h"

#include "examples/common/program.h"
#include "examples/train/files/csv_columns.h"
#include "examples/train/files/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What the numbers so far say about the decimal mark. */
typedef struct mark_evidence {
    char mark;
    bool certain; /* some number could be read in one way only */
    int64_t line; /* of the first number with the mark */
    int64_t column;
    cell first;
} mark_evidence;

typedef struct reader {
    const char *path;
    const table_request *request;
    csv_layout layout;
    int64_t *roles;
    record row;
    mark_evidence decimals;
    table *content;
} reader;

static bool note_mark(reader *from, int64_t column, const number *parsed) {
    mark_evidence *seen = &from->decimals;
    cell source = from->row.cells[column];
    if (!seen->mark) {
        *seen = (mark_evidence){parsed->mark, false, from->row.line, column, source};
    }
    seen->certain = seen->certain || !parsed->ambiguous;
    return seen->mark == parsed->mark ||
           refuse_cell(from->path, &from->row, column,
                       "'%s' has another decimal mark than '%s' in line %" PRId64
                       "; if one groups thousands, give --decimal point or comma",
                       excerpt(source.text, source.length).text,
                       excerpt(seen->first.text, seen->first.length).text, seen->line);
}

/* Decimal commas are usual with semicolons, and points with the other separators. */
static bool mark_is_settled(const reader *from) {
    const mark_evidence *seen = &from->decimals;
    char usual = from->layout.rows.separator == ';' ? ',' : '.';
    return !seen->mark || seen->certain || seen->mark == usual ||
           refuse_cell(from->path, &(record){.line = seen->line}, seen->column,
                       "'%s' may have decimals or thousands; give --decimal point or comma",
                       excerpt(seen->first.text, seen->first.length).text);
}

/* `place` is the number's column in the dataset. */
static bool read_number(reader *from, int64_t column, int64_t place) {
    dataset *data = &from->content->data;
    cell source = from->row.cells[column];
    number parsed;
    if (!parse_number(source.text, source.length, from->request->decimal_mark, &parsed)) {
        bool may_be_header = !from->layout.has_header && data->rows == 0;
        return refuse_cell(from->path, &from->row, column, "'%s' is not a number%s",
                           excerpt(source.text, source.length).text,
                           may_be_header ? "; if this line is the header, give --header yes" : "");
    }
    if (fabs(parsed.value) > FLT_MAX) {
        return refuse_cell(from->path, &from->row, column, "'%s' is too large for fp32",
                           excerpt(source.text, source.length).text);
    }
    return dataset_store(data, data->rows, place, parsed.value) &&
           (!parsed.mark || note_mark(from, column, &parsed));
}

static bool refuse_ragged_row(const reader *from, int64_t column) {
    const record *head = &from->layout.head;
    return refuse_cell(from->path, &from->row, column,
                       "the row has %" PRId64 " filled cells, but line %" PRId64 " has %" PRId64
                       " columns",
                       from->row.filled, head->line, head->filled + from->layout.has_row_names);
}

static bool read_cell(reader *from, int64_t column) {
    dataset *data = &from->content->data;
    const record *row = &from->row;
    int64_t role = column < from->layout.head.count ? from->roles[column] : ROLE_EMPTY;
    bool filled = column < row->count && row->cells[column].length > 0;
    if (role == ROLE_UNUSED || (role == ROLE_EMPTY && !filled)) {
        return true;
    }
    if (role == ROLE_EMPTY || column >= row->count) {
        return refuse_ragged_row(from, column);
    }
    if (!filled) {
        return refuse_cell(from->path, row, column, "the cell is empty");
    }
    if (role != ROLE_LABEL) {
        return read_number(from, column, role);
    }
    if (from->request->regression) {
        return read_number(from, column, data->columns);
    }
    return set_label(from->content, data->rows, cell_text(row->cells[column]).text, row->line);
}

static bool read_row(reader *from) {
    int64_t width = from->layout.head.count;
    for (int64_t column = 0; column < width || column < from->row.count; column++) {
        if (!read_cell(from, column)) {
            return false;
        }
    }
    from->content->data.rows++;
    return true;
}

static bool read_rows(reader *from) {
    dataset *data = &from->content->data;
    while (next_record(&from->layout.rows, &from->row)) {
        if (!size_allowed(from->path, data->rows + 1, data->columns)) {
            return false;
        }
        if (data->rows == data->capacity &&
            !dataset_reserve(data, data->rows + data->rows / 2 + 1)) {
            return false;
        }
        if (!read_row(from)) {
            return false;
        }
    }
    return record_is_sound(from->path, &from->row) && mark_is_settled(from) &&
           (data->rows > 0 || FAIL("%s has a header, but no rows", from->path));
}

bool parse_csv(const file_bytes *file, const table_request *request, table *content) {
    reader from = {.path = file->path, .request = request, .content = content};
    snprintf(content->label_file.text, sizeof content->label_file.text, "%s", file->path);
    file_bytes text;
    bool complete = decode_text(file, &text) && find_layout(&text, request, &from.layout);
    if (complete) {
        from.roles = allocate(from.layout.head.count, sizeof(int64_t));
        complete = from.roles &&
                   assign_roles(file->path, &from.layout, request, from.roles, content) &&
                   read_rows(&from);
    }
    free(from.roles);
    free(from.row.cells);
    free(from.layout.head.cells);
    bytes_free(&text);
    return complete;
}
