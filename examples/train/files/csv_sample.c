#include "examples/train/files/csv_sample.h"

#include "examples/train/files/number.h"

#include <stdlib.h>
#include <string.h>

#define FEWEST_UNQUOTED_NAMES 3

int64_t count_numbers(const record *row) {
    int64_t count = 0;
    for (int64_t i = 0; i < row->count; i++) {
        number parsed;
        count += parse_number(row->cells[i].text, row->cells[i].length, 0, &parsed);
    }
    return count;
}

/* The most common value; of two as common, the later. */
static int64_t mode_of(const int64_t *values, int64_t count, int64_t *times) {
    int64_t mode = 0;
    *times = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t equals = 0;
        for (int64_t j = 0; j <= i; j++) {
            equals += values[j] == values[i];
        }
        if (equals >= *times) {
            *times = equals;
            mode = values[i];
        }
    }
    return mode;
}

csv_sample take_sample(csv_cursor cursor) {
    csv_sample sample = {0};
    int64_t counts[SAMPLE_RECORDS];
    int64_t filled[SAMPLE_RECORDS];
    record row = {0};
    for (; sample.records < SAMPLE_RECORDS && next_record(&cursor, &row); sample.records++) {
        counts[sample.records] = row.count;
        filled[sample.records] = row.filled;
        sample.split += row.count > 1;
        sample.numbers += row.count > 1 ? count_numbers(&row) : 0;
    }
    sample.cut_by_fault = row.fault != NULL;
    free(row.cells);
    sample.usual_filled = mode_of(filled, sample.records, &(int64_t){0});
    sample.usual_count = mode_of(counts, sample.records, &sample.regular);
    return sample;
}

bool is_expected_width(const csv_expectation *expected, int64_t width) {
    const int64_t *widths = expected->widths;
    return width > 0 && (width == widths[0] || width == widths[1] || width == widths[2]);
}

bool is_column_name(const char *given) {
    if (!given) {
        return false;
    }
    given += given[0] == '-';
    return given[0] == '\0' || given[strspn(given, "0123456789")] != '\0';
}

bool names_the_label(const record *row, const table_request *request) {
    if (!is_column_name(request->label)) {
        return false;
    }
    name_text wanted = folded(request->label);
    for (int64_t i = 0; i < row->count; i++) {
        if (strcmp(folded(header_name(row, i).text).text, wanted.text) == 0) {
            return true;
        }
    }
    return false;
}

int64_t count_names(const record *row, const name_list *names) {
    bool *seen = names->count > 0 ? calloc((size_t)names->count, sizeof(bool)) : NULL;
    int64_t count = 0;
    for (int64_t i = 0; seen && i < row->count && count < names->count; i++) {
        const name_entry *name = names_find(names, folded(header_name(row, i).text).text);
        if (name && (!seen[name->index] || name->repeated)) {
            seen[name->index] = true;
            count++;
        }
    }
    free(seen);
    return count;
}

/* A decimal comma also makes each row a cell longer, but what stands before it soon repeats. */
bool has_unheaded_row_names(const record *header, csv_cursor rows) {
    name_list names = {0};
    record row = {0};
    bool named = header->cells[0].length > 0;
    bool last_is_used = false;
    bool quoted = true;
    while (named && names.count < SAMPLE_RECORDS && next_record(&rows, &row)) {
        name_text name = cell_text(row.cells[0]);
        named = row.count == header->count + 1 && !names_find(&names, name.text) &&
                names_append(&names, name.text, 0);
        quoted = quoted && row.cells[0].quoted;
        last_is_used = last_is_used || cell_at(&row, header->count).length > 0;
    }
    bool convincing = quoted || (header->count > 1 && names.count >= FEWEST_UNQUOTED_NAMES);
    free(row.cells);
    names_free(&names);
    return named && last_is_used && convincing;
}
