#include "examples/train/columns/describe.h"

#include "examples/common/program.h"
#include "examples/train/columns/findings.h"
#include "examples/train/columns/notation.h"
#include "examples/train/files/csv_lookup.h"

#include <stdlib.h>

static bool start_schema(table_reader *reader, const table_request *request, schema *meaning) {
    const csv_file *table = &reader->table;
    int64_t place = NO_PLACE;
    if (!request->label) {
        return ask_for_label(table);
    }
    if (!find_column(table, "--label", request->label, &place)) {
        return false;
    }
    if (table->column_count == 1) {
        return FAIL("%s has no column but the label's; cells are separated by , ; | tabs or spaces",
                    table->path);
    }
    int64_t label = 0;
    while (table->places[label] != place) {
        label++;
    }
    bool started =
        schema_start(meaning, table->column_count, label) && reader_start(reader, meaning, request);
    for (int64_t i = 0; started && i < table->column_count; i++) {
        reader->columns[i].place = table->places[i];
        started = !table->layout.has_header ||
                  names_append(
                      &meaning->names,
                      normalised(header_name(&table->layout.head, table->places[i]).text).text, 0);
    }
    return started;
}

static bool plan_survey(const table_findings *job) {
    for (int64_t i = 0; i < job->meaning->column_count; i++) {
        int64_t place = job->table->places[i];
        bool is_label = i == job->meaning->label;
        if (job->ignored[place] && (is_label || job->categorical[place])) {
            return refuse_cell(job->table->path, &job->table->layout.head, place,
                               "both --ignore and %s name this column",
                               is_label ? "--label" : "--categorical");
        }
        bool is_settled = is_label ? !job->meaning->regression
                                   : job->ignored[place] || job->categorical[place] ||
                                         is_pandas_index(job->meaning, i);
        job->surveys[place].depth = is_settled ? SURVEY_PRESENCE : SURVEY_VALUES;
        job->tallies[place].categorical = job->categorical[place];
    }
    return true;
}

static bool tally_text_columns(const table_findings *job, row_selection training) {
    schema *meaning = job->meaning;
    bool has_text = false;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        int64_t place = job->table->places[i];
        if (i != meaning->label) {
            meaning->columns[i].kind =
                job->categorical[place] ? COLUMN_CATEGORY : kind_of_values(&job->surveys[place]);
            has_text = has_text || meaning->columns[i].kind == COLUMN_CATEGORY;
        }
    }
    bool complete = true;
    for (int64_t n = 0; complete && has_text && n < training.count; n++) {
        const record *row = csv_read_row(job->table, selected_row(training, n));
        for (int64_t i = 0; complete && i < meaning->column_count; i++) {
            int64_t place = job->table->places[i];
            complete = meaning->columns[i].kind != COLUMN_CATEGORY ||
                       tally_text(cell_at(row, place), &job->tallies[place]);
        }
    }
    return complete;
}

static bool settle_text_column(const table_findings *job, int64_t place, schema_column *column) {
    text_tally *tally = &job->tallies[place];
    if (!tally->categorical) {
        column->kind = kind_of_text(&job->surveys[place], tally);
    } else if (tally->too_long || tally->distinct.names.count > MAX_CLASSES) {
        return refuse_cell(job->table->path, &job->table->layout.head, place,
                           "the column is past the limit of %d categories, of %d bytes each",
                           MAX_CLASSES, MAX_NAME_BYTES);
    } else if (tally->values == 0) {
        column->kind = COLUMN_IGNORED;
    }
    if (column->kind != COLUMN_CATEGORY) {
        return true;
    }
    column->categories = tally->distinct;
    tally->distinct = (vocabulary){0};
    return vocabulary_sort(&column->categories);
}

static bool settle_kinds(const table_findings *job) {
    schema *meaning = job->meaning;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        schema_column *column = &meaning->columns[i];
        if (column->kind == COLUMN_CATEGORY &&
            !settle_text_column(job, job->table->places[i], column)) {
            return false;
        }
    }
    schema_number_inputs(meaning);
    return true;
}

static bool has_room_for_inputs(const char *path, const schema *meaning) {
    if (meaning->input_count == 0) {
        return FAIL("%s has no column left to learn from", path);
    }
    return meaning->input_count <= MAX_COLUMNS ||
           FAIL("%s: with one for each category, a row has more than the limit of %d inputs", path,
                MAX_COLUMNS);
}

bool describe_table(table_reader *reader, const table_request *request, row_selection training,
                    schema *meaning) {
    csv_file *table = &reader->table;
    int64_t width = table->layout.width;
    const table_findings job = {table,
                                meaning,
                                allocate(width, sizeof(bool)),
                                allocate(width, sizeof(bool)),
                                allocate(width, sizeof(column_survey)),
                                allocate(width, sizeof(text_tally))};
    bool described =
        job.ignored && job.categorical && job.surveys && job.tallies &&
        start_schema(reader, request, meaning) &&
        find_listed_columns(table, "--ignore", &request->ignore, job.ignored) &&
        find_listed_columns(table, "--categorical", &request->categorical, job.categorical) &&
        plan_survey(&job) && survey_columns(table, job.surveys) &&
        tally_text_columns(&job, training) && settle_kinds(&job) &&
        settle_notation(reader, job.surveys, request);
    if (described) {
        reader->label_is_categorical = job.categorical[table->places[meaning->label]];
        tell_kinds(&job);
    }
    for (int64_t place = 0; job.tallies && place < width; place++) {
        vocabulary_free(&job.tallies[place].distinct);
        names_free(&job.tallies[place].words);
    }
    free(job.ignored);
    free(job.categorical);
    free(job.surveys);
    free(job.tallies);
    return described && has_room_for_inputs(table->path, meaning);
}
