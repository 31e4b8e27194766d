/* Splits UTF-8 text into records of cells, by RFC 4180 with any separator and any line ending. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_RECORDS_H
#define EXAMPLES_TRAIN_FILES_CSV_RECORDS_H

#include "examples/train/files/text.h"

#include <stdint.h>

/* Points into the text, inside any quotes and spaces. */
typedef struct cell {
    const char *text;
    size_t length;
    bool quoted;
} cell;

/* A place in the text. Copy it to come back there. */
typedef struct csv_cursor {
    const char *at;
    const char *end;
    char separator;
    int64_t line;
} csv_cursor;

/* Starts as all zeros, and is reused from record to record. The owner frees `cells`. */
typedef struct record {
    int64_t line;
    int64_t count;
    int64_t filled; /* cells that are not empty */
    int64_t capacity;
    cell *cells;
    const char *fault; /* in the cell after the last; NULL if there is none */
} record;

/* False at the end of the text, or at a fault. The second passes over records with no filled cell.
 */
bool read_record(csv_cursor *cursor, record *row);
bool next_record(csv_cursor *cursor, record *row);

/* Past the record's end, cells are empty. */
cell cell_at(const record *row, int64_t place);

/* Complains if the last read met a fault. */
bool record_is_sound(const char *path, const record *row);

/* Complains about a cell, counted from 0, and returns false. */
bool refuse_cell(const char *path, const record *row, int64_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The cell's text, with doubled quotes made single. A long one is cut, yet stays too long a name.
 */
name_text cell_text(cell source);
name_text cell_excerpt(cell source);

/* A header's cell as a name, without the "#" that NumPy puts before a header. */
name_text header_name(const record *header, int64_t place);

#endif
