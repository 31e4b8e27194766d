#include "examples/train/files/csv_separator.h"

#include <stdlib.h>
#include <string.h>

/* A tie goes to the earlier, since the later also occur inside numbers and text. */
static const char separators[] = "\t;|, ";

/* What speaks for a separator, with the weightiest first. */
enum { NAMES_FOUND, FITS_MODEL, TRUST, CELLS_FOUND, MERITS };

typedef struct candidate {
    csv_cursor cursor;
    csv_sample sample;
    int64_t merits[MERITS];
} candidate;

char usual_decimal_mark(char separator) {
    return separator == ';' ? ',' : '.';
}

/* Empty cells do not count against a fit, or spaces, which swallow them, would win over tabs. */
static void look_for_header(csv_clues clues, candidate *trial) {
    csv_cursor cursor = trial->cursor;
    record row = {0};
    for (int i = 0; i < TITLE_RECORDS && next_record(&cursor, &row); i++) {
        int64_t names = count_names(&row, &clues.expected->names);
        names = 2 * names > clues.expected->names.count ? names : 0;
        names += row.count > 1 && names_the_label(&row, clues.request);
        /* A title may have as many of the names as the header below it. */
        int64_t needed = trial->merits[NAMES_FOUND] + (trial->merits[FITS_MODEL] != 0);
        if (names > 0 && names >= needed) {
            trial->merits[NAMES_FOUND] = names;
            trial->merits[FITS_MODEL] =
                clues.expected->widths[0] > 0 &&
                (trial->sample.usual_filled <= row.count || has_unheaded_row_names(&row, cursor));
        }
    }
    free(row.cells);
}

/* "0,75" may be one cell or two, and so may "dark blue". Then the model's separator decides. Only a
 * comma must also compete with the rarer ones, as it may be their decimal mark. */
static int trust_in(const candidate *trial, const csv_expectation *expected) {
    char separator = trial->cursor.separator;
    char saved = expected->separator;
    bool splits = trial->sample.usual_count > 1;
    if (!saved || separator == saved) {
        return saved && splits ? 2 : 1;
    }
    if (!splits || separator == ' ') {
        return 0;
    }
    if (separator == ',') {
        return (expected->decimal_mark ? expected->decimal_mark : usual_decimal_mark(saved)) == '.';
    }
    return saved == ',' ? 2 : 1;
}

static candidate judge(csv_cursor cursor, csv_clues clues) {
    candidate trial = {cursor, take_sample(cursor), {0}};
    /* An empty cell may be a gap, or no column at all. */
    for (int64_t width = trial.sample.usual_filled; width <= trial.sample.usual_count; width++) {
        trial.merits[FITS_MODEL] |= is_expected_width(clues.expected, width);
    }
    look_for_header(clues, &trial);
    trial.merits[TRUST] = trust_in(&trial, clues.expected);
    trial.merits[CELLS_FOUND] = trial.sample.split + trial.sample.numbers;
    return trial;
}

/* Text is full of spaces, so they must do far better than a separator that also splits the rows. */
static bool is_lined_up(const csv_sample *spaces, const candidate *rival) {
    bool regular = 4 * spaces->regular >= 3 * spaces->records;
    bool numeric = 2 * spaces->numbers > spaces->regular * spaces->usual_count;
    return rival->sample.usual_count <= 1 ||
           (regular && numeric && (rival->cursor.separator == ',' || rival->sample.numbers == 0));
}

static bool is_better(const candidate *trial, const candidate *best) {
    int merit = 0;
    while (merit < CELLS_FOUND && trial->merits[merit] == best->merits[merit]) {
        merit++;
    }
    return trial->merits[merit] > best->merits[merit] &&
           (merit < CELLS_FOUND || trial->cursor.separator != ' ' ||
            is_lined_up(&trial->sample, best));
}

csv_cursor choose_separator(const file_bytes *text, csv_clues clues) {
    csv_cursor cursor = {text->data, text->data + text->size, clues.request->separator, 1};
    /* Excel's way to declare it. */
    if (bytes_start_with(text, "sep=", 4) && text->size > 5 && strchr(separators, text->data[4])) {
        if (!cursor.separator) {
            cursor.separator = text->data[4];
        }
        cursor.at += 5;
    }
    if (cursor.separator) {
        return cursor;
    }
    candidate best = {.merits = {-1}};
    csv_cursor faulty = {0};
    for (const char *separator = separators; *separator; separator++) {
        cursor.separator = *separator;
        candidate trial = judge(cursor, clues);
        best = is_better(&trial, &best) ? trial : best;
        faulty = trial.sample.cut_by_fault && *separator != ' ' ? cursor : faulty;
    }
    /* If none splits a line, it may be that the right one met a fault, which should be reported. */
    return best.sample.split == 0 && faulty.separator ? faulty : best.cursor;
}
