#include "examples/train/files/csv_lookup.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static name_text head_line(const csv_file *table) {
    const record *head = &table->layout.head;
    const cell *last = &head->cells[head->count - 1];
    return excerpt(head->cells[0].text, (size_t)(last->text + last->length - head->cells[0].text));
}

bool ask_for_label(const csv_file *table) {
    return FAIL("%s: give the label's column with --label; line %" PRId64 " is: %s", table->path,
                table->layout.head.line, head_line(table).text);
}

bool find_named_column(const csv_file *table, const char *flag_name, const char *name,
                       int64_t *place) {
    const record *head = &table->layout.head;
    const name_text exact = normalised(name);
    const name_text loose = folded(name);
    int best_match = 0;
    int64_t rival = NO_PLACE;
    *place = NO_PLACE;
    for (int64_t i = 0; table->layout.has_header && i < table->column_count; i++) {
        name_text own = header_name(head, table->places[i]);
        int match = strcmp(folded(own.text).text, loose.text) == 0;
        match += match && strcmp(normalised(own.text).text, exact.text) == 0;
        if (match > best_match) {
            best_match = match;
            *place = table->places[i];
            rival = NO_PLACE;
        } else if (match == best_match && match > 0) {
            rival = table->places[i];
        }
    }
    return rival == NO_PLACE ||
           refuse_cell(table->path, head, rival, "a second column is called '%s'; give %s a number",
                       printable(name).text, flag_name);
}

bool find_column(const csv_file *table, const char *flag_name, const char *given, int64_t *place) {
    int64_t count = table->column_count;
    int64_t number = is_column_name(given) ? 0 : strtoll(given, NULL, 10);
    if (number != 0 && number <= count && number >= -count) {
        *place = table->places[number > 0 ? number - 1 : count + number];
        return true;
    }
    if (!find_named_column(table, flag_name, given, place)) {
        return false;
    }
    if (*place != NO_PLACE) {
        return true;
    }
    if (!is_column_name(given)) {
        return FAIL("%s: %s %s is no column: they are numbered from 1 to %" PRId64, table->path,
                    flag_name, given, count);
    }
    return FAIL("%s: no column is called '%s'%s; line %" PRId64 " is: %s", table->path,
                printable(given).text, table->layout.has_header ? "" : ", and no header was found",
                table->layout.head.line, head_line(table).text);
}

static bool find_list(const csv_file *table, const char *flag_name, const char *list,
                      bool *chosen) {
    int64_t place = NO_PLACE;
    /* A name may have a comma in it. */
    if (strchr(list, ',') && !find_named_column(table, flag_name, list, &place)) {
        return false;
    }
    if (place != NO_PLACE) {
        chosen[place] = true;
        return true;
    }
    for (list += strspn(list, ", "); *list != '\0'; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ",");
        if (!find_column(table, flag_name, cell_text((cell){list, length, false}).text, &place)) {
            return false;
        }
        chosen[place] = true;
        list += length;
    }
    return true;
}

bool find_listed_columns(const csv_file *table, const char *flag_name, const flag_texts *lists,
                         bool *chosen) {
    bool found = true;
    for (int i = 0; found && i < lists->count; i++) {
        found = find_list(table, flag_name, lists->values[i], chosen);
    }
    return found;
}
