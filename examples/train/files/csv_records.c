#include "examples/train/files/csv_records.h"

#include "examples/common/program.h"
#include "examples/train/files/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NO_BREAK_SPACE "\u00a0"

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static bool ends_cell(const csv_cursor *cursor, const char *at) {
    return at == cursor->end || *at == cursor->separator || ends_line(*at) ||
           (*at == '\t' && cursor->separator == ' ');
}

/* Between columns that are lined up, any run of spaces and tabs is one separator. */
static void skip_alignment(csv_cursor *cursor) {
    while (cursor->separator == ' ' && cursor->at < cursor->end &&
           (*cursor->at == ' ' || *cursor->at == '\t')) {
        cursor->at++;
    }
}

static const char *skip_padding(const csv_cursor *cursor, const char *at) {
    while (!ends_cell(cursor, at) && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

/* The length of the space at `at`, in bytes, or 0. */
static size_t space_at(const char *at, size_t available) {
    if (available >= 1 && (*at == ' ' || *at == '\t' || ends_line(*at))) {
        return 1;
    }
    return available >= 2 && memcmp(at, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static cell trimmed(const char *start, const char *end, bool quoted) {
    for (size_t space = 1; space > 0; start += space) {
        space = space_at(start, (size_t)(end - start));
    }
    while (end > start) {
        if (space_at(end - 1, 1) == 1) {
            end--;
        } else if (end - start >= 2 && space_at(end - 2, 2) == 2) {
            end -= 2;
        } else {
            break;
        }
    }
    return (cell){start, (size_t)(end - start), quoted};
}

/* NULL if the quotes never close. Counts the line breaks inside them. */
static const char *closing_quote(const char *at, const char *end, int64_t *lines) {
    for (; at < end; at++) {
        if (*at == '"' && (at + 1 == end || at[1] != '"')) {
            return at;
        }
        *lines += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
        at += *at == '"';
    }
    return NULL;
}

/* Leaves the cursor on what ends the cell. Returns a fault, or NULL. */
static const char *read_cell(csv_cursor *cursor, cell *result) {
    const char *start = skip_padding(cursor, cursor->at);
    const char *stop = start;
    if (start < cursor->end && *start == '"') {
        int64_t lines = 0;
        const char *close = closing_quote(start + 1, cursor->end, &lines);
        stop = close ? skip_padding(cursor, close + 1) : NULL;
        if (!stop || (lines > 0 && !ends_cell(cursor, stop))) {
            return "a quote opens here and does not close";
        }
        if (ends_cell(cursor, stop)) {
            *result = trimmed(start + 1, close, true);
            cursor->at = stop;
            cursor->line += lines;
            return NULL;
        }
        /* Text follows the quotes, as in a title, so they are part of it. */
    }
    while (!ends_cell(cursor, stop)) {
        stop++;
    }
    *result = trimmed(start, stop, false);
    cursor->at = stop;
    return NULL;
}

static const char *make_room(record *row) {
    if (row->count > MAX_COLUMNS) {
        return "the line is past the limit of 1048576 columns";
    }
    if (row->count < row->capacity) {
        return NULL;
    }
    cell *grown = reallocate(row->cells, 2 * row->capacity + 64, sizeof(cell));
    if (!grown) {
        return "out of memory";
    }
    row->cells = grown;
    row->capacity = 2 * row->capacity + 64;
    return NULL;
}

static bool take(csv_cursor *cursor, const char *bytes, size_t length) {
    bool found = (size_t)(cursor->end - cursor->at) >= length && !memcmp(cursor->at, bytes, length);
    cursor->at += found ? length : 0;
    return found;
}

/* Moves past what ended a cell, and returns whether the record goes on. */
static bool pass_separator(csv_cursor *cursor) {
    skip_alignment(cursor);
    if (cursor->at == cursor->end) {
        return false;
    }
    if (!ends_line(*cursor->at)) {
        cursor->at += cursor->separator != ' ';
        return true;
    }
    /* Python's csv module doubles the carriage return on Windows. */
    if (!take(cursor, "\r\r\n", 3) && !take(cursor, "\r\n", 2)) {
        cursor->at++;
    }
    cursor->line++;
    return false;
}

bool read_record(csv_cursor *cursor, record *row) {
    row->fault = NULL;
    row->line = cursor->line;
    row->count = 0;
    row->filled = 0;
    if (cursor->at == cursor->end) {
        return false;
    }
    skip_alignment(cursor);
    do {
        row->fault = make_room(row);
        row->fault = row->fault ? row->fault : read_cell(cursor, &row->cells[row->count]);
        if (row->fault) {
            return false;
        }
        row->filled += row->cells[row->count++].length > 0;
    } while (pass_separator(cursor));
    return true;
}

bool next_record(csv_cursor *cursor, record *row) {
    while (read_record(cursor, row)) {
        if (row->filled > 0) {
            return true;
        }
    }
    return false;
}

cell cell_at(const record *row, int64_t place) {
    return place < row->count ? row->cells[place] : (cell){"", 0, false};
}

bool refuse_cell(const char *path, const record *row, int64_t column, const char *format, ...) {
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    return FAIL("%s: line %" PRId64 ", column %" PRId64 ": %s", path, row->line, column + 1, fault);
}

bool record_is_sound(const char *path, const record *row) {
    return !row->fault || refuse_cell(path, row, row->count, "%s", row->fault);
}

name_text cell_text(cell source) {
    name_text result;
    size_t used = 0;
    for (size_t i = 0; i < source.length && used + 1 < sizeof result.text; i++) {
        result.text[used++] = source.text[i];
        i += source.quoted && source.text[i] == '"';
    }
    result.text[used] = '\0';
    return result;
}

name_text cell_excerpt(cell source) {
    return excerpt(source.text, source.length);
}

name_text header_name(const record *header, int64_t place) {
    cell source = header->cells[place];
    if (place == 0 && source.length > 2 && memcmp(source.text, "# ", 2) == 0) {
        source.text += 2;
        source.length -= 2;
    }
    return cell_text(source);
}
