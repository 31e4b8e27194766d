#include "examples/train/columns/match.h"

#include "examples/common/program.h"
#include "examples/train/columns/by_name.h"
#include "examples/train/columns/notation.h"
#include "examples/train/files/csv_lookup.h"

#include <inttypes.h>
#include <stdlib.h>

bool expect_schema(const schema *meaning, const table_request *request, csv_expectation *expected) {
    expected->widths[0] = meaning->column_count;
    if (request->features_only) {
        expected->widths[1] = meaning->column_count - 1;
        expected->widths[2] = meaning->feature_count;
    }
    expected->code_page = meaning->code_page.text;
    expected->separator = meaning->separator;
    expected->decimal_mark = meaning->decimal_mark;
    bool complete = true;
    for (int64_t i = 0; complete && i < meaning->column_count; i++) {
        const name_list *categories = &meaning->columns[i].categories.names;
        if (meaning->names.count > 0) {
            bool is_needed = inputs_of(&meaning->columns[i]) > 0;
            complete = names_append(is_needed ? &expected->names : &expected->spare_names,
                                    folded(meaning->names.entries[i]->text).text, 0);
        }
        for (int64_t j = 0; complete && j < categories->count; j++) {
            complete =
                names_append(&expected->categories, folded(categories->entries[j]->text).text, 0);
        }
    }
    return complete;
}

void expectation_free(csv_expectation *expected) {
    names_free(&expected->names);
    names_free(&expected->spare_names);
    names_free(&expected->categories);
}

/* In a table that has all of the schema's columns. */
static bool find_label_by_position(const table_reader *reader, const table_request *request,
                                   int64_t *place) {
    const csv_file *table = &reader->table;
    if (request->label && (table->layout.has_header || !is_column_name(request->label))) {
        return find_column(table, "--label", request->label, place);
    }
    *place = table->places[reader->meaning->label];
    return !table->layout.has_header || ask_for_label(table);
}

/* The table has all columns, or to predict, all but the label, or only those that have inputs. */
static bool match_by_position(table_reader *reader, const table_request *request) {
    csv_file *table = &reader->table;
    const schema *meaning = reader->meaning;
    bool has_label = table->column_count == meaning->column_count;
    bool has_ignored = table->column_count >= meaning->column_count - 1;
    if (!has_label &&
        !(request->features_only && (table->column_count == meaning->feature_count ||
                                     table->column_count == meaning->column_count - 1))) {
        return FAIL("%s: a row has %" PRId64 " columns, but the model takes %" PRId64 "%s",
                    table->path, table->column_count, meaning->column_count - 1,
                    request->features_only ? "" : " and a label");
    }
    int64_t label = NO_PLACE;
    if (has_label && !find_label_by_position(reader, request, &label)) {
        return false;
    }
    const int64_t *next = table->places;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        if (i != meaning->label && (has_ignored || meaning->columns[i].kind != COLUMN_IGNORED)) {
            next += *next == label;
            reader->columns[i].place = *next++;
        }
    }
    reader->columns[meaning->label].place = label;
    if (meaning->names.count > 0) {
        complain("%s has no header, so its columns are taken in the training file's order",
                 table->path);
    }
    if (has_label && request->features_only && !request->label) {
        remark_on_column(table, label, "is taken for the label, and not used");
    }
    return true;
}

/* The flags may be given again, but the schema has the last word. */
static bool agrees_with_flag(table_reader *reader, const char *flag_name, const flag_texts *lists,
                             column_kind kind) {
    csv_file *table = &reader->table;
    bool *chosen = allocate(table->layout.width, sizeof(bool));
    bool agrees = chosen && find_listed_columns(table, flag_name, lists, chosen);
    for (int64_t i = 0; agrees && i < reader->meaning->column_count; i++) {
        int64_t place = reader->columns[i].place;
        column_kind own = reader->meaning->columns[i].kind;
        if (place == NO_PLACE || !chosen[place]) {
            continue;
        }
        if (own == COLUMN_LABEL) {
            reader->label_is_categorical = kind == COLUMN_CATEGORY;
        } else if (own == COLUMN_IGNORED && kind != own) {
            remark_on_column(table, place, "stays left out, as the model has no inputs for it");
        } else if (own != kind) {
            agrees = refuse_cell(table->path, &table->layout.head, place,
                                 "the model was trained on this column without %s", flag_name);
        }
    }
    free(chosen);
    return agrees;
}

static bool survey_bound_columns(table_reader *reader, const table_request *request) {
    column_survey *surveys = allocate(reader->table.layout.width, sizeof(column_survey));
    for (int64_t i = 0; surveys && i < reader->meaning->column_count; i++) {
        column_kind kind = kind_to_read(reader, i);
        if (kind == COLUMN_NUMBER || kind == COLUMN_DATE) {
            surveys[reader->columns[i].place].depth = SURVEY_VALUES;
        } else if (reader->columns[i].place != NO_PLACE &&
                   (i != reader->meaning->label || !request->features_only)) {
            surveys[reader->columns[i].place].depth = SURVEY_PRESENCE;
        }
    }
    bool settled = surveys && survey_columns(&reader->table, surveys) &&
                   settle_notation(reader, surveys, request);
    free(surveys);
    return settled;
}

bool match_table(table_reader *reader, const table_request *request, const schema *meaning,
                 bool may_rename) {
    bool by_name = meaning->names.count > 0 && reader->table.layout.has_header;
    return reader_start(reader, meaning, request) &&
           (by_name ? match_by_name(reader, request, may_rename)
                    : match_by_position(reader, request)) &&
           agrees_with_flag(reader, "--ignore", &request->ignore, COLUMN_IGNORED) &&
           agrees_with_flag(reader, "--categorical", &request->categorical, COLUMN_CATEGORY) &&
           survey_bound_columns(reader, request);
}

bool remember_names(const table_reader *reader, schema *meaning) {
    const csv_layout *layout = &reader->table.layout;
    if (!layout->has_header) {
        return true;
    }
    name_list names = {0};
    bool complete = true;
    for (int64_t i = 0; complete && i < meaning->column_count; i++) {
        int64_t place = reader->columns[i].place;
        complete = names_append(&names,
                                place == NO_PLACE
                                    ? meaning->names.entries[i]->text
                                    : normalised(header_name(&layout->head, place).text).text,
                                0);
    }
    names_free(&meaning->names);
    meaning->names = names;
    return complete;
}
