#include "examples/train/files/csv_layout.h"

#include "examples/common/program.h"
#include "examples/train/files/date.h"
#include "examples/train/files/number.h"
#include "examples/train/files/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct search {
    csv_clues clues;
    int64_t usual_filled;
    csv_cursor after_head;
    bool has_title;
} search;

static bool names_the_columns(const record *row, csv_clues clues) {
    return names_the_label(row, clues.request) ||
           2 * count_names(row, &clues.expected->names) > clues.expected->names.count;
}

/* Whether a later file's record holds what only a row would, apart from numbers. */
static bool has_expected_value(const record *row, const csv_expectation *expected) {
    bool found = false;
    for (int64_t i = 0; expected->widths[0] > 0 && !found && i < row->count; i++) {
        cell at = row->cells[i];
        boolean truth;
        found = names_find(&expected->categories, folded(cell_text(at).text).text) ||
                (at.length > 1 && parse_boolean(at.text, at.length, &truth)) ||
                parse_date(at.text, at.length, &(date){0}) ||
                parse_time(at.text, at.length, &(double){0});
    }
    return found;
}

/* A row's words come again in their columns. A header's do not, or they stand above numbers. */
static bool recurs_below(const record *row, csv_cursor below) {
    bool *recurs = calloc((size_t)row->count, sizeof(bool));
    record other = {0};
    int64_t count = 0;
    bool heads_numbers = false;
    for (int n = 0; recurs && n < SAMPLE_RECORDS && next_record(&below, &other); n++) {
        for (int64_t i = 0; i < row->count && i < other.count; i++) {
            cell own = row->cells[i];
            cell under = other.cells[i];
            bool same = own.length > 0 && own.length == under.length &&
                        memcmp(own.text, under.text, own.length) == 0;
            count += same && !recurs[i];
            recurs[i] = recurs[i] || same;
            heads_numbers =
                heads_numbers || (parse_number(under.text, under.length, 0, &(number){0}) &&
                                  !is_gap(own.text, own.length));
        }
    }
    free(other.cells);
    free(recurs);
    return !heads_numbers && 2 * count >= row->filled;
}

static bool is_header(const record *row, csv_cursor below, csv_clues clues) {
    if (clues.request->header != HEADER_AUTO) {
        return clues.request->header == HEADER_YES;
    }
    if (names_the_columns(row, clues)) {
        return true;
    }
    int64_t names = 0;
    for (int64_t i = 0; i < row->count; i++) {
        names += !is_gap(row->cells[i].text, row->cells[i].length);
    }
    /* A row whose features are all missing has one other word, its label. */
    return (names >= 2 || (names == 1 && row->filled == 1)) && count_numbers(row) == 0 &&
           !has_expected_value(row, clues.expected) && !recurs_below(row, below);
}

/* Whether the numbers are 0, 1, 2, ..., which pandas writes for columns that have no names. */
static bool counts_up(const record *row) {
    int64_t next = 0;
    for (int64_t i = 0; i < row->count; i++) {
        number parsed;
        if (parse_number(row->cells[i].text, row->cells[i].length, 0, &parsed) &&
            (parsed.mark || parsed.value != (double)next++)) {
            return false;
        }
    }
    return next >= 3;
}

/* A title may be one cell short too, but then a header follows it. */
static bool heads_named_rows(const record *row, csv_cursor below, csv_clues clues) {
    if (!has_unheaded_row_names(row, below)) {
        return false;
    }
    record next = {0};
    bool is_title = !names_the_columns(row, clues) && next_record(&below, &next) &&
                    count_numbers(&next) == 0 && !recurs_below(&next, below);
    free(next.cells);
    return !is_title;
}

/* As wide as the rows, or a header with no name for a first column that names the rows. */
static bool is_head(const record *row, csv_cursor below, const search *state) {
    if (row->filled != state->usual_filled - 1) {
        return row->filled >= state->usual_filled;
    }
    bool lacks_first_name =
        row->cells[0].length == 0 && (row->filled >= 2 || names_the_columns(row, state->clues));
    return (lacks_first_name || heads_named_rows(row, below, state->clues)) &&
           is_header(row, below, state->clues);
}

/* Above a header anything is a title. With no header, only what could never be a row is. */
static bool is_lone_title(const record *row, csv_clues clues) {
    cell first = row->cells[0];
    bool comment =
        first.length > 0 && first.text[0] == '#' && (first.length == 1 || first.text[1] == ' ');
    bool may_be_row = clues.request->features_only && row->count > 1 &&
                      (is_gap(first.text, first.length) || has_expected_value(row, clues.expected));
    return comment || (row->filled == 1 && count_numbers(row) == 0 && !may_be_row);
}

/* Leaves layout->rows before the first record that is no title. */
static bool find_head(csv_cursor cursor, search *state, csv_layout *layout) {
    bool only_titles = true;
    layout->rows = cursor;
    for (int i = 0; next_record(&cursor, &layout->head); i++) {
        /* The sample has a record of the usual width, so this ends within it. */
        if (i == SAMPLE_RECORDS || is_head(&layout->head, cursor, state)) {
            state->after_head = cursor;
            return true;
        }
        state->has_title = true;
        only_titles = only_titles && is_lone_title(&layout->head, state->clues);
        if (only_titles) {
            layout->rows = cursor;
        }
    }
    return false;
}

/* A title or a row of group names can be as wide as the table, but the header has the most names.
 * It is the header even if it is too narrow, so that the cell with no name is reported. */
static bool find_named_head(csv_cursor cursor, search *state, record *head) {
    const csv_clues clues = state->clues;
    csv_cursor best = {0};
    int64_t best_merit = 0;
    for (int i = 0; clues.request->header != HEADER_NO && i < TITLE_RECORDS; i++) {
        csv_cursor start = cursor;
        if (!next_record(&cursor, head)) {
            break;
        }
        int64_t known = count_names(head, &clues.expected->names);
        bool may_be_row = i > 0 && count_numbers(head) > 0 && (best_merit == 0 || known == 0);
        if (may_be_row || !names_the_columns(head, clues)) {
            continue;
        }
        known +=
            count_names(head, &clues.expected->spare_names) + names_the_label(head, clues.request);
        int64_t merit = 2 * known + is_head(head, cursor, state);
        if (merit > best_merit) {
            best_merit = merit;
            best = start;
            state->has_title = i > 0;
        }
    }
    state->after_head = best;
    return best_merit > 0 && next_record(&state->after_head, head);
}

/* Gives the rows' names an empty cell in the header, as pandas does. */
static bool prepend_empty_cell(record *head) {
    cell *cells = reallocate(head->cells, head->count + 1, sizeof(cell));
    if (!cells) {
        return false;
    }
    memmove(cells + 1, cells, (size_t)head->count * sizeof(cell));
    cells[0].length = 0;
    head->cells = cells;
    head->capacity = ++head->count;
    return true;
}

/* NumPy puts "# " before a header, which between lined-up columns is a cell of its own. */
static void drop_comment_mark(record *head, char separator) {
    if (separator == ' ' && head->count > 1 && head->cells[0].length == 1 &&
        head->cells[0].text[0] == '#') {
        head->filled--;
        memmove(head->cells, head->cells + 1, (size_t)--head->count * sizeof(cell));
    }
}

static bool take_header(const char *path, const search *state, csv_layout *layout) {
    const table_request *request = state->clues.request;
    record *head = &layout->head;
    bool guessed = !names_the_label(head, request) &&
                   (!names_the_columns(head, state->clues) || count_numbers(head) > 0);
    if (request->header == HEADER_AUTO && guessed) {
        complain("%s: line %" PRId64 " is taken for a header; if it is a row, give --header no",
                 path, head->line);
    }
    layout->rows = state->after_head;
    if (head->count > layout->width) {
        drop_comment_mark(head, layout->rows.separator);
    }
    if (has_unheaded_row_names(head, layout->rows) && !prepend_empty_cell(head)) {
        return false;
    }
    layout->width = head->count;
    return true;
}

bool find_layout(const char *path, csv_cursor start, csv_clues clues, csv_layout *layout) {
    const csv_sample sample = take_sample(start);
    *layout = (csv_layout){.width = sample.usual_count};
    search state = {.clues = clues, .usual_filled = sample.usual_filled};
    record *head = &layout->head;
    if (!find_named_head(start, &state, head) && !find_head(start, &state, layout)) {
        return record_is_sound(path, head) && FAIL("%s has no rows", path);
    }
    layout->has_header = is_header(head, state.after_head, clues);
    if (layout->has_header && !take_header(path, &state, layout)) {
        return false;
    }
    if (!layout->has_header && clues.request->header == HEADER_AUTO && counts_up(head)) {
        return refuse_cell(path, head, 0,
                           "0, 1, 2, ... may be a header or a row; give --header yes or no");
    }
    layout->has_title = state.has_title && (layout->has_header || layout->rows.line > 1);
    if (layout->has_title) {
        complain("%s: what stands above line %" PRId64 " is taken for a title", path,
                 layout->has_header ? head->line : layout->rows.line);
    }
    return true;
}
