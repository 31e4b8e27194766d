#include "examples/train/columns/labels.h"

#include "examples/common/program.h"
#include "examples/train/files/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void mention_label(const label_list *labels, const name_entry *label, const char *remark) {
    name_text shown = printable(label->text);
    if (labels->column > 0) {
        complain("%s: line %" PRId64 ", column %" PRId64 ": the label '%s' %s", labels->path,
                 label->origin, labels->column, shown.text, remark);
    } else {
        complain("%s: row %" PRId64 ": the label '%s' %s", labels->path, label->origin, shown.text,
                 remark);
    }
}

bool refuse_label(const label_list *labels, const name_entry *label, const char *fault) {
    mention_label(labels, label, fault);
    return false;
}

static bool start_list(const char *path, int64_t rows, label_list *labels) {
    labels->path = path;
    labels->rows = rows;
    labels->of_row = allocate(rows, sizeof(int32_t));
    return labels->of_row != NULL;
}

static bool set_label(label_list *labels, int64_t row, const char *spelling, int64_t origin) {
    const name_entry *known = names_find(&labels->spellings, spelling);
    labels->of_row[row] = (int32_t)(known ? known->index : labels->spellings.count);
    if (known) {
        return true;
    }
    const name_entry label = {.text = spelling, .origin = origin};
    if (spelling[0] == '\0' || strlen(spelling) > MAX_NAME_BYTES) {
        return refuse_label(labels, &label, "must have 1 to 255 bytes");
    }
    if (labels->spellings.count == MAX_CLASSES) {
        return refuse_label(
            labels, &label,
            "is past the limit of 65536 classes; to fit a number, use --regression");
    }
    return names_append(&labels->spellings, spelling, origin);
}

bool labels_from_table(table_reader *reader, label_list *labels) {
    csv_file *table = &reader->table;
    int64_t place = reader->columns[reader->meaning->label].place;
    labels->column = place + 1;
    labels->categorical = reader->label_is_categorical;
    bool complete = start_list(table->path, table->rows, labels);
    for (int64_t row = 0; complete && row < table->rows; row++) {
        const record *cells = csv_read_row(table, row);
        cell label = cell_at(cells, place);
        complete = label.length > 0
                       ? set_label(labels, row, cell_text(label).text, cells->line)
                       : refuse_cell(table->path, cells, place, "the row has no label");
    }
    return complete;
}

/* One label is too little to tell an encoding by, so all are looked at, as lines of one text. */
static bool find_encoding(const array *source, encoding_name *encoding) {
    size_t size = (size_t)source->rows * source->element_bytes;
    char *lines = allocate((int64_t)size, 1);
    if (!lines) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        lines[i] = (char)(source->elements[i] ? source->elements[i] : '\n');
    }
    *encoding = name_encoding(&(file_bytes){source->path, lines, .size = size}, "");
    free(lines);
    return true;
}

static bool spell_number(const array *source, int64_t row, name_text *spelling) {
    double value = 0;
    bool finite = array_read_row(source, row, false, &value);
    snprintf(spelling->text, sizeof spelling->text, "%.17g", value);
    return finite;
}

bool labels_from_array(const array *source, const char *encoding, label_list *labels) {
    encoding_name found = {""};
    bool complete = start_list(source->path, source->rows, labels) &&
                    (encoding || source->kind != ELEMENT_BYTES || find_encoding(source, &found));
    for (int64_t row = 0; complete && row < source->rows; row++) {
        name_text spelling;
        complete = (array_holds_text(source)
                        ? array_read_text(source, row, encoding ? encoding : found.text, &spelling)
                        : spell_number(source, row, &spelling)) &&
                   set_label(labels, row, spelling.text, row + 1);
    }
    return complete;
}

bool add_unused_indices(label_list *labels) {
    double largest = 0;
    for (int64_t i = 0; i < labels->spellings.count; i++) {
        const name_entry *label = labels->spellings.entries[i];
        double value = 0;
        if (!is_whole_number(label->text, &value) || value < 0 || value >= MAX_CLASSES) {
            return refuse_label(labels, label, "is no whole number from 0 to 65535");
        }
        largest = value > largest ? value : largest;
    }
    for (int index = 0; index < (int)largest; index++) {
        char name[16];
        snprintf(name, sizeof name, "%d", index);
        if (!names_find(&labels->spellings, name) && !names_append(&labels->spellings, name, 0)) {
            return false;
        }
    }
    return true;
}

void labels_free(label_list *labels) {
    names_free(&labels->spellings);
    free(labels->of_row);
}
