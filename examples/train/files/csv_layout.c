#include "examples/train/files/csv_layout.h"

#include "examples/common/program.h"
#include "examples/train/files/number.h"

#include <inttypes.h>
#include <string.h>

#define SAMPLE_RECORDS 200
#define TITLE_RECORDS 10

/* A tie goes to the earlier, since a comma may also be a decimal mark. */
static const char separators[] = "\t;|,";

static int64_t count_numbers(const record *row) {
    int64_t count = 0;
    for (int64_t i = 0; i < row->count; i++) {
        number parsed;
        count += parse_number(row->cells[i].text, row->cells[i].length, 0, &parsed);
    }
    return count;
}

/* Rows of numbers with at most one word count most, and then any numbers at all. */
static int64_t score_separator(csv_cursor cursor, record *row) {
    int64_t score = 0;
    for (int i = 0; i < SAMPLE_RECORDS && next_record(&cursor, row); i++) {
        int64_t numbers = row->count >= 2 ? count_numbers(row) : 0;
        bool like_data = numbers > 0 && row->filled - numbers <= 1;
        score += numbers + (like_data ? INT64_C(1) << 32 : 0);
    }
    return score;
}

static csv_cursor choose_separator(const file_bytes *text, record *row) {
    csv_cursor best = {text->data, text->data + text->size, ',', 1};
    /* Excel's way to declare it. */
    if (bytes_start_with(text, "sep=", 4) && text->size > 5 && strchr(separators, text->data[4])) {
        best.separator = text->data[4];
        best.at += 5;
        return best;
    }
    int64_t best_score = 0;
    for (const char *separator = separators; *separator; separator++) {
        csv_cursor trial = best;
        trial.separator = *separator;
        int64_t score = score_separator(trial, row);
        if (score > best_score) {
            best = trial;
            best_score = score;
        }
    }
    return best;
}

/* The most common count of filled cells; of two as common, the later. */
static int64_t usual_width(csv_cursor cursor, record *row) {
    int64_t widths[SAMPLE_RECORDS];
    int64_t usual = 0;
    int best = 0;
    for (int i = 0; i < SAMPLE_RECORDS && next_record(&cursor, row); i++) {
        widths[i] = row->filled;
        int equals = 0;
        for (int j = 0; j <= i; j++) {
            equals += widths[j] == widths[i];
        }
        if (equals >= best) {
            best = equals;
            usual = widths[i];
        }
    }
    return usual;
}

bool label_is_named(const table_request *request) {
    const char *label = request->label;
    if (!label) {
        return false;
    }
    label += label[0] == '-';
    return label[0] == '\0' || label[strspn(label, "0123456789")] != '\0';
}

name_text column_name(const record *header, int64_t column) {
    cell source = header->cells[column];
    if (column == 0 && source.length > 2 && memcmp(source.text, "# ", 2) == 0) {
        source.text += 2;
        source.length -= 2;
    }
    return cell_text(source);
}

static bool has_name(const record *row, const char *name) {
    name_text wanted = folded(name);
    for (int64_t i = 0; i < row->count; i++) {
        if (strcmp(folded(column_name(row, i).text).text, wanted.text) == 0) {
            return true;
        }
    }
    return false;
}

static bool names_the_label(const record *row, const table_request *request) {
    return label_is_named(request) && has_name(row, request->label);
}

static bool is_header(const record *row, const table_request *request) {
    if (request->header != HEADER_AUTO) {
        return request->header == HEADER_YES;
    }
    if (names_the_label(row, request)) {
        return true;
    }
    int64_t names = count_numbers(row) == 0 ? row->filled : 0;
    for (int64_t i = 0; names > 0 && i < row->count; i++) {
        names -= marks_missing_value(cell_text(row->cells[i]).text);
    }
    /* A row whose features are all missing has one other word, its label. */
    return names >= 2 || (names == 1 && row->filled == 1);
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

static bool is_head(const record *row, int64_t width, const table_request *request) {
    bool lacks_first_name = row->filled == width - 1 && row->cells[0].length == 0;
    return row->filled >= width ||
           (lacks_first_name && row->filled >= 2 && is_header(row, request));
}

/* Above a header anything is a title. With no header, only what could never be a row is. */
static bool is_lone_title(const record *row) {
    bool comment = row->cells[0].length > 1 && memcmp(row->cells[0].text, "# ", 2) == 0;
    return comment || (row->filled == 1 && count_numbers(row) == 0);
}

/* Leaves the cursor after the head, and layout->rows before the first record that is no title. */
static bool find_head(csv_cursor *cursor, int64_t width, const table_request *request,
                      csv_layout *layout, bool *has_title) {
    bool only_titles = true;
    layout->rows = *cursor;
    while (next_record(cursor, &layout->head)) {
        if (is_head(&layout->head, width, request)) {
            return true;
        }
        *has_title = true;
        only_titles = only_titles && is_lone_title(&layout->head);
        if (only_titles) {
            layout->rows = *cursor;
        }
    }
    return false;
}

/* A title with separators in it can be as wide as the table, but only the header names the label.
 */
static bool find_named_head(csv_cursor *cursor, int64_t width, const table_request *request,
                            csv_layout *layout, bool *has_title) {
    csv_cursor ahead = *cursor;
    record *row = &layout->head;
    for (int i = 0; request->header != HEADER_NO && i < TITLE_RECORDS && next_record(&ahead, row);
         i++) {
        if (names_the_label(row, request) && is_head(row, width, request) &&
            (i == 0 || count_numbers(row) == 0)) {
            *cursor = ahead;
            *has_title = i > 0;
            return true;
        }
    }
    return false;
}

bool find_layout(const file_bytes *text, const table_request *request, csv_layout *layout) {
    *layout = (csv_layout){0};
    record *head = &layout->head;
    csv_cursor cursor = choose_separator(text, head);
    int64_t width = usual_width(cursor, head);
    bool has_title = false;
    if (!find_named_head(&cursor, width, request, layout, &has_title) &&
        !find_head(&cursor, width, request, layout, &has_title)) {
        return record_is_sound(text->path, head) && FAIL("%s has no rows", text->path);
    }
    layout->has_header = is_header(head, request);
    if (layout->has_header) {
        layout->rows = cursor;
        layout->has_row_names = head->filled < width;
        if (request->header == HEADER_AUTO && request->label && !label_is_named(request)) {
            complain("%s: line %" PRId64 " is taken for a header; if it is a row, give --header no",
                     text->path, head->line);
        }
    } else if (request->header == HEADER_AUTO && counts_up(head)) {
        return refuse_cell(text->path, head, 0,
                           "0, 1, 2, ... may be a header or a row; give --header yes or no");
    }
    if (has_title && (layout->has_header || layout->rows.line > 1)) {
        complain("%s: what stands above line %" PRId64 " is taken for a title", text->path,
                 layout->has_header ? head->line : layout->rows.line);
    }
    return true;
}
