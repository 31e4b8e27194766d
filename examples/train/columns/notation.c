#include "examples/train/columns/notation.h"

#include "examples/common/program.h"
#include "examples/train/files/csv_separator.h"

#include <inttypes.h>

static const char marks[] = ".,";

/* The first number with one of the marks. */
typedef struct sighting {
    int64_t row; /* from 1; 0 if there is none */
    int64_t place;
    bool certain;
} sighting;

static bool is_before(sighting one, sighting other) {
    return other.row == 0 || one.row < other.row ||
           (one.row == other.row && one.place < other.place);
}

static sighting first_with(const table_reader *reader, const column_survey *surveys, int mark) {
    sighting first = {0};
    bool certain = false;
    for (int64_t i = 0; i < reader->meaning->column_count; i++) {
        int64_t place = reader->columns[i].place;
        if (kind_to_read(reader, i) == COLUMN_NUMBER && surveys[place].mark_rows[mark] > 0) {
            sighting own = {surveys[place].mark_rows[mark], place, false};
            first = is_before(own, first) ? own : first;
            certain = certain || surveys[place].mark_is_certain[mark];
        }
    }
    first.certain = certain;
    return first;
}

/* Leaves that row as the table's last read. */
static name_text shown_at(csv_file *table, int64_t row, int64_t place) {
    return cell_excerpt(csv_read_row(table, row - 1)->cells[place]);
}

static bool refuse_both_marks(csv_file *table, sighting earlier, sighting later) {
    name_text first = shown_at(table, earlier.row, earlier.place);
    int64_t line = table->row.line;
    name_text second = shown_at(table, later.row, later.place);
    return refuse_cell(table->path, &table->row, later.place,
                       "'%s' has another decimal mark than '%s' in line %" PRId64
                       "; if one groups thousands, give --decimal point or comma",
                       second.text, first.text, line);
}

/* A comma or a semicolon where the training file had none shows that another program wrote it. */
static bool is_written_alike(const table_reader *reader) {
    char separator = reader->table.layout.rows.separator;
    char before = reader->meaning->separator;
    return !before || separator == before || reader->table.column_count == 1 ||
           (separator != ',' && separator != ';');
}

static bool settle_decimal_mark(table_reader *reader, const column_survey *surveys) {
    csv_file *table = &reader->table;
    const sighting seen[] = {first_with(reader, surveys, 0), first_with(reader, surveys, 1)};
    char saved = reader->meaning->decimal_mark;
    if (saved && is_written_alike(reader) && !seen[saved == '.'].certain) {
        reader->decimal_mark = saved;
        return true;
    }
    int mark = seen[1].row > 0 && is_before(seen[1], seen[0]);
    if (seen[!mark].row > 0) {
        return refuse_both_marks(table, seen[mark], seen[!mark]);
    }
    if (seen[mark].row == 0) {
        return true;
    }
    reader->decimal_mark = marks[mark];
    if (seen[mark].certain || saved == marks[mark]) {
        return true;
    }
    name_text shown = shown_at(table, seen[mark].row, seen[mark].place);
    if (marks[mark] != usual_decimal_mark(table->layout.rows.separator)) {
        return refuse_cell(table->path, &table->row, seen[mark].place,
                           "'%s' may have decimals or thousands; give --decimal point or comma",
                           shown.text);
    }
    if (saved) {
        remark_on_column(table, seen[mark].place,
                         "has '%s', which is read with decimals as the separator suggests, though "
                         "the training file had the other mark; if that is wrong, give --decimal",
                         shown.text);
    }
    return true;
}

static bool settle_date_order(csv_file *table, const column_survey *survey, date_order saved,
                              bound_column *bound) {
    int64_t day_first = survey->day_first_row;
    int64_t month_first = survey->month_first_row;
    bound->order = saved;
    if (day_first > 0 || month_first > 0) {
        bool day_wins = month_first == 0 || (day_first > 0 && day_first < month_first);
        bound->order = day_wins ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    }
    int64_t unclear = survey->short_year_row;
    if (unclear == 0 && bound->order == ORDER_UNKNOWN) {
        unclear = survey->either_order_row;
    }
    if (unclear == 0) {
        return true;
    }
    name_text shown = shown_at(table, unclear, bound->place);
    return refuse_cell(table->path, &table->row, bound->place,
                       "the order of day, month and year in '%s' is ambiguous; write dates as "
                       "2024-01-31",
                       shown.text);
}

bool settle_notation(table_reader *reader, const column_survey *surveys,
                     const table_request *request) {
    const schema *meaning = reader->meaning;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        bound_column *bound = &reader->columns[i];
        if (meaning->columns[i].kind == COLUMN_DATE &&
            !settle_date_order(&reader->table, &surveys[bound->place], meaning->columns[i].order,
                               bound)) {
            return false;
        }
    }
    reader->decimal_mark = request->decimal_mark;
    return request->decimal_mark || settle_decimal_mark(reader, surveys);
}

void remember_notation(const table_reader *reader, schema *meaning) {
    const csv_file *table = &reader->table;
    meaning->separator = table->layout.rows.separator;
    meaning->decimal_mark = reader->decimal_mark;
    meaning->code_page = is_code_page(table->encoding.text) ? table->encoding : (encoding_name){""};
    for (int64_t i = 0; i < meaning->column_count; i++) {
        meaning->columns[i].order = reader->columns[i].order;
    }
}
