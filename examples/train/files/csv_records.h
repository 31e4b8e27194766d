/* Splits UTF-8 text into records of cells, by RFC 4180 with any separator and any line ending. */
#ifndef EXAMPLES_TRAIN_FILES_CSV_RECORDS_H
#define EXAMPLES_TRAIN_FILES_CSV_RECORDS_H

#include "examples/train/files/text.h"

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

/* Passes over records that have only empty cells. False at the end of the text, or at a fault. */
bool next_record(csv_cursor *cursor, record *row);

/* Complains if the last next_record met a fault. */
bool record_is_sound(const char *path, const record *row);

/* Complains about a cell, counted from 0, and returns false. */
bool refuse_cell(const char *path, const record *row, int64_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The cell's text, with doubled quotes made single. A long one is cut, yet stays too long a name.
 */
name_text cell_text(cell source);

#endif
