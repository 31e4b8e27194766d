#include "examples/train/files/csv.h"

#include "examples/common/program.h"
#include "examples/train/files/csv_separator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_TEXT_GIB 16

static bool read_text(const file_bytes *file, csv_clues clues, csv_file *table) {
    if (bytes_start_with(file, "PK\3\4", 4) || bytes_start_with(file, "\xd0\xcf\x11\xe0", 4)) {
        return FAIL("%s is a workbook or an archive; save the table as CSV", file->path);
    }
    if (file->size >> 30 >= MAX_TEXT_GIB) {
        return FAIL("%s: a table of text must be smaller than the limit of %d GiB", file->path,
                    MAX_TEXT_GIB);
    }
    const char *code_page = clues.expected->code_page;
    if (clues.request->encoding) {
        snprintf(table->encoding.text, sizeof table->encoding.text, "%s", clues.request->encoding);
    } else {
        table->encoding = name_encoding(file, code_page ? code_page : "");
    }
    return decode_text(file, table->encoding.text, &table->text);
}

bool refuse_ragged_row(const csv_file *table, int64_t place) {
    return refuse_cell(table->path, &table->row, place,
                       "the row has %" PRId64 " %s, but line %" PRId64 " has %" PRId64,
                       table->row.count, table->row.count == 1 ? "cell" : "cells",
                       table->layout.head.line, table->layout.width);
}

/* Notes which places have values, and refuses a value that belongs to no column. */
static bool note_filled(const csv_file *table, bool *filled) {
    const csv_layout *layout = &table->layout;
    for (int64_t place = 0; place < table->row.count; place++) {
        if (table->row.cells[place].length == 0) {
            continue;
        }
        if (place >= layout->width) {
            return refuse_ragged_row(table, place);
        }
        if (layout->has_header && place > 0 && layout->head.cells[place].length == 0) {
            return refuse_cell(table->path, &table->row, place,
                               "'%s' is in a column that has no name in line %" PRId64,
                               cell_excerpt(table->row.cells[place]).text, layout->head.line);
        }
        filled[place] = true;
    }
    return true;
}

static bool append_row(csv_file *table, int64_t *capacity, const char *start) {
    if (table->rows == MAX_ROWS) {
        return FAIL("%s: it has more than the limit of %d rows", table->path, MAX_ROWS);
    }
    if (table->rows == *capacity) {
        *capacity += *capacity / 2 + 64;
        row_start *grown = reallocate(table->starts, *capacity, sizeof(row_start));
        if (!grown) {
            return false;
        }
        table->starts = grown;
    }
    table->starts[table->rows++] = (row_start){start, table->row.line};
    return true;
}

/* Whether the last record read, which has no filled cell, stands for a row. A blank line does only
 * in a table of one column, and nothing does right below a title. */
static bool is_empty_row(const csv_file *table) {
    const csv_layout *layout = &table->layout;
    if (table->rows == 0 && layout->has_title && !layout->has_header) {
        return false;
    }
    return table->row.count > 1 || table->row.cells[0].quoted ||
           (layout->width == 1 && table->rows > 0);
}

/* Rows to predict each get an answer, so an empty one counts, unless it is among the last. */
static bool find_rows(csv_file *table, bool keeps_empty, bool *filled) {
    csv_cursor cursor = table->layout.rows;
    const record *row = &table->row;
    int64_t capacity = 0;
    int64_t up_to_last_filled = 0;
    for (const char *start = cursor.at; read_record(&cursor, &table->row); start = cursor.at) {
        bool is_row = row->filled > 0 || (keeps_empty && is_empty_row(table));
        if (is_row && (!note_filled(table, filled) || !append_row(table, &capacity, start))) {
            return false;
        }
        up_to_last_filled = row->filled > 0 ? table->rows : up_to_last_filled;
    }
    if (up_to_last_filled < table->rows) {
        complain("%s: the empty rows from line %" PRId64 " on get no answers", table->path,
                 table->starts[up_to_last_filled].line);
    }
    table->rows = up_to_last_filled;
    return record_is_sound(table->path, row) &&
           (table->rows > 0 || FAIL("%s has a header, but no rows", table->path));
}

/* With no header, an empty column is usually none. But in a few rows for a model, it may be one of
 * the model's that has only gaps. */
static bool empty_columns_count(const csv_file *table, const bool *filled,
                                const csv_expectation *expected) {
    int64_t count = 0;
    int64_t runs = 0;
    for (int64_t place = 0; place < table->layout.width; place++) {
        count += filled[place];
        runs += filled[place] && (place == 0 || !filled[place - 1]);
    }
    return is_expected_width(expected, table->layout.width) &&
           (runs > 1 || !is_expected_width(expected, count));
}

static bool find_columns(csv_file *table, const bool *filled, const csv_expectation *expected) {
    const csv_layout *layout = &table->layout;
    table->places = allocate(layout->width, sizeof(int64_t));
    if (!table->places) {
        return false;
    }
    bool all = empty_columns_count(table, filled, expected);
    for (int64_t place = 0; place < layout->width; place++) {
        if (layout->has_header ? layout->head.cells[place].length > 0 : all || filled[place]) {
            table->places[table->column_count++] = place;
        }
    }
    table->has_row_names = layout->has_header && layout->head.cells[0].length == 0 && filled[0];
    if (table->has_row_names) {
        complain("%s: column 1 has no name, so it is taken for the rows' names", table->path);
    }
    return true;
}

bool csv_open(const file_bytes *file, csv_clues clues, csv_file *table) {
    table->path = file->path;
    if (!read_text(file, clues, table) ||
        !find_layout(file->path, choose_separator(&table->text, clues), clues, &table->layout)) {
        return false;
    }
    bool *filled = allocate(table->layout.width, sizeof(bool));
    bool opened = filled && find_rows(table, clues.request->features_only, filled) &&
                  find_columns(table, filled, clues.expected);
    free(filled);
    return opened;
}

void csv_close(csv_file *table) {
    bytes_free(&table->text);
    free(table->layout.head.cells);
    free(table->places);
    free(table->starts);
    free(table->row.cells);
}

const record *csv_read_row(csv_file *table, int64_t row) {
    csv_cursor cursor = table->layout.rows;
    cursor.at = table->starts[row].at;
    cursor.line = table->starts[row].line;
    read_record(&cursor, &table->row); /* csv_open has read it before */
    return &table->row;
}

void remark_on_column(csv_file *table, int64_t place, const char *format, ...) {
    if (table->remarks >= MOST_REMARKS) {
        if (table->remarks == MOST_REMARKS) {
            complain("%s: further notices about its columns are left out", table->path);
        }
        table->remarks = MOST_REMARKS + 1;
        return;
    }
    table->remarks++;
    char remark[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
    if (table->layout.has_header) {
        complain("%s: column '%s' %s", table->path,
                 printable(header_name(&table->layout.head, place).text).text, remark);
    } else {
        complain("%s: column %" PRId64 " %s", table->path, place + 1, remark);
    }
}
