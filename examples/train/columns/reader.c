#include "examples/train/columns/reader.h"

#include "examples/common/program.h"
#include "examples/train/files/number.h"
#include "examples/train/files/words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const expected_values[] = {
    [COLUMN_NUMBER] = "a number",
    [COLUMN_BOOLEAN] = "true or false",
    [COLUMN_DATE] = "a date like the column's others",
    [COLUMN_TIME] = "a time of day",
};

bool reader_start(table_reader *reader, const schema *meaning, const table_request *request) {
    reader->meaning = meaning;
    reader->reads_target = meaning->regression && !request->features_only;
    reader->columns = allocate(meaning->column_count, sizeof(bound_column));
    for (int64_t i = 0; reader->columns && i < meaning->column_count; i++) {
        reader->columns[i].place = NO_PLACE;
    }
    return reader->columns != NULL;
}

void reader_close(table_reader *reader) {
    csv_close(&reader->table);
    free(reader->columns);
}

column_kind kind_to_read(const table_reader *reader, int64_t column) {
    column_kind kind = reader->meaning->columns[column].kind;
    if (kind == COLUMN_LABEL) {
        return reader->reads_target ? COLUMN_NUMBER : COLUMN_IGNORED;
    }
    return kind;
}

/* NaN if the cell is not of that kind. */
static double value_of(cell source, column_kind kind, date_order order, char mark) {
    number as_number;
    boolean as_boolean;
    date as_date;
    double days = NAN;
    if (kind == COLUMN_DATE && parse_date(source.text, source.length, &as_date)) {
        return order == ORDER_MONTH_FIRST ? as_date.month_first : as_date.day_first;
    }
    if (kind == COLUMN_TIME && parse_time(source.text, source.length, &days)) {
        return days;
    }
    if (kind == COLUMN_BOOLEAN && parse_boolean(source.text, source.length, &as_boolean)) {
        return as_boolean.value;
    }
    if (kind == COLUMN_BOOLEAN && parse_number(source.text, source.length, 0, &as_number)) {
        return as_number.value == 0 || as_number.value == 1 ? as_number.value : NAN;
    }
    bool is_number =
        kind == COLUMN_NUMBER && parse_number(source.text, source.length, mark, &as_number);
    return is_number ? as_number.value : NAN;
}

static const char *advice_on_stray(const table_reader *reader, cell source, int64_t row,
                                   int64_t column) {
    if (is_formatted_number(source.text, source.length)) {
        return "; save numbers without currency, per cent signs or brackets, and any minus first";
    }
    if (row == 0 && !reader->table.layout.has_header) {
        return "; if this line is the header, give --header yes";
    }
    bool is_being_described = !reader->meaning->scales && column != reader->meaning->label;
    return is_being_described ? "; if the column is text, give --categorical or --ignore" : "";
}

static bool read_value(table_reader *reader, int64_t row, int64_t column, double *value) {
    const csv_file *table = &reader->table;
    bound_column *bound = &reader->columns[column];
    column_kind kind = kind_to_read(reader, column);
    cell source = cell_at(&table->row, bound->place);
    *value = value_of(source, kind, bound->order, reader->decimal_mark);
    if (!isnan(*value)) {
        return fabs(*value) <= FLT_MAX ||
               refuse_cell(table->path, &table->row, bound->place, "'%s' is too large for fp32",
                           cell_excerpt(source).text);
    }
    if (!is_gap(source.text, source.length)) {
        return refuse_cell(table->path, &table->row, bound->place, "'%s' is not %s%s",
                           cell_excerpt(source).text, expected_values[kind],
                           advice_on_stray(reader, source, row, column));
    }
    bound->gaps++;
    return column != reader->meaning->label ||
           refuse_cell(table->path, &table->row, bound->place, "the row has no label");
}

static void read_category(cell source, int64_t row, const vocabulary *categories,
                          bound_column *bound, double *values) {
    bool gap = is_gap_among_text(source.text, source.length);
    int64_t index = gap ? NOT_FOUND : vocabulary_find(categories, cell_text(source).text);
    bound->gaps += gap;
    if (!gap && index == NOT_FOUND && bound->unseen++ == 0) {
        bound->first_unseen_row = row;
    }
    for (int64_t i = 0; i < categories->names.count; i++) {
        values[i] = index == NOT_FOUND ? NAN : (double)(i == index);
    }
}

bool reader_read_row(table_reader *reader, int64_t row, double *values) {
    const schema *meaning = reader->meaning;
    const record *cells = csv_read_row(&reader->table, row);
    for (int64_t i = 0; i < meaning->column_count; i++) {
        const schema_column *column = &meaning->columns[i];
        double *first = &values[i == meaning->label ? meaning->input_count : column->first_input];
        if (column->kind == COLUMN_CATEGORY) {
            read_category(cell_at(cells, reader->columns[i].place), row, &column->categories,
                          &reader->columns[i], first);
        } else if (kind_to_read(reader, i) != COLUMN_IGNORED &&
                   !read_value(reader, row, i, first)) {
            return false;
        }
    }
    return true;
}

void reader_forget_gaps(table_reader *reader) {
    for (int64_t i = 0; i < reader->meaning->column_count; i++) {
        reader->columns[i].gaps = 0;
        reader->columns[i].unseen = 0;
    }
}

void reader_report_gaps(table_reader *reader) {
    csv_file *table = &reader->table;
    table->remarks = 0; /* those on the columns' kinds must not crowd these out */
    for (int64_t i = 0; i < reader->meaning->column_count && table->remarks <= MOST_REMARKS; i++) {
        const bound_column *bound = &reader->columns[i];
        if (bound->gaps > 0) {
            remark_on_column(table, bound->place,
                             "has %" PRId64 " %s, filled from the training rows", bound->gaps,
                             bound->gaps == 1 ? "gap" : "gaps");
        }
        if (bound->unseen > 0) {
            const record *first = csv_read_row(table, bound->first_unseen_row);
            remark_on_column(table, bound->place,
                             "has %" PRId64 " %s unseen in training, treated as missing; the first "
                             "is '%s' in line %" PRId64,
                             bound->unseen, bound->unseen == 1 ? "value" : "values",
                             cell_excerpt(first->cells[bound->place]).text, first->line);
        }
    }
}
