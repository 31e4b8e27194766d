#include "examples/train/columns/findings.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CATEGORIES_SHOWN 5

static void tell_categories(csv_file *table, int64_t place, const vocabulary *categories) {
    char list[512] = "";
    int64_t count = categories->names.count;
    for (int64_t i = 0; i < count && i < CATEGORIES_SHOWN; i++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i > 0 ? ", " : "",
                 printable(vocabulary_name(categories, i)).text);
    }
    remark_on_column(table, place, "has %" PRId64 " %s: %s%s", count,
                     count == 1 ? "category" : "categories", list,
                     count > CATEGORIES_SHOWN ? ", ..." : "");
}

static void tell_why_left_out(const table_findings *job, int64_t column, int64_t place) {
    const text_tally *tally = &job->tallies[place];
    if (job->ignored[place]) {
        remark_on_column(job->table, place, "is left out, as --ignore asks");
    } else if (tally->values == 0) {
        remark_on_column(job->table, place, "is left out: %s",
                         is_pandas_index(job->meaning, column) ? "it is pandas' index"
                                                               : "it has no values to train on");
    } else if (tally->too_long) {
        remark_on_column(job->table, place, "is left out: it has long texts");
    } else {
        remark_on_column(job->table, place,
                         "is left out: its text, such as '%s', has too many different values; to "
                         "keep it, give --categorical",
                         printable(tally->words.count > 0 ? tally->words.entries[0]->text
                                                          : vocabulary_name(&tally->distinct, 0))
                             .text);
    }
}

static void tell_kind(const table_findings *job, int64_t column, int64_t place) {
    const column_survey *survey = &job->surveys[place];
    switch (job->meaning->columns[column].kind) {
    case COLUMN_NUMBER:
        if (looks_like_row_numbers(survey) ||
            (!survey->has_fractions && is_called_id(job->meaning, column))) {
            remark_on_column(
                job->table, place,
                "looks like a row number, yet is used; to leave it out, give --ignore");
        }
        break;
    case COLUMN_BOOLEAN:
        remark_on_column(job->table, place, "is read as true or false");
        break;
    case COLUMN_DATE:
        remark_on_column(job->table, place, "is read as dates%s",
                         survey->day_first_row     ? ", with the day first"
                         : survey->month_first_row ? ", with the month first"
                                                   : "");
        break;
    case COLUMN_TIME:
        remark_on_column(job->table, place, "is read as times of day");
        break;
    case COLUMN_CATEGORY:
        tell_categories(job->table, place, &job->meaning->columns[column].categories);
        break;
    case COLUMN_IGNORED:
        tell_why_left_out(job, column, place);
        break;
    case COLUMN_LABEL:
        break;
    }
}

void tell_kinds(const table_findings *job) {
    const schema *meaning = job->meaning;
    int64_t numeric = 0;
    int64_t last = 0;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        tell_kind(job, i, job->table->places[i]);
        numeric += meaning->columns[i].kind == COLUMN_NUMBER;
        last = meaning->columns[i].kind == COLUMN_NUMBER ? i : last;
    }
    if (numeric == 1 && meaning->column_count > 2) {
        remark_on_column(job->table, job->table->places[last], "is read as numbers");
    } else if (numeric > 1 && numeric < meaning->column_count - 1) {
        complain("%s: the other %" PRId64 " features are read as numbers", job->table->path,
                 numeric);
    }
}
