#include "examples/train/columns/by_name.h"

#include "examples/common/program.h"
#include "examples/train/files/csv_lookup.h"

#include <stdlib.h>
#include <string.h>

enum { EXACT, FOLDED, SPELLINGS };

typedef struct pairing {
    table_reader *reader;
    name_list theirs[SPELLINGS]; /* the header's; an entry's origin is its place */
    name_list ours[SPELLINGS];   /* the schema's */
    bool *taken;                 /* for each place */
} pairing;

static bool add_name(name_list lists[SPELLINGS], const char *name, int64_t origin) {
    return names_append(&lists[EXACT], normalised(name).text, origin) &&
           names_append(&lists[FOLDED], folded(name).text, origin);
}

static name_text our_name(const pairing *job, int64_t column, int spelling) {
    const char *name = job->reader->meaning->names.entries[column]->text;
    return spelling == EXACT ? normalised(name) : folded(name);
}

static bool list_names(pairing *job) {
    const csv_file *table = &job->reader->table;
    const name_list *names = &job->reader->meaning->names;
    bool complete = true;
    for (int64_t i = 0; complete && i < table->column_count; i++) {
        int64_t place = table->places[i];
        complete = add_name(job->theirs, header_name(&table->layout.head, place).text, place);
    }
    for (int64_t i = 0; complete && i < names->count; i++) {
        complete = add_name(job->ours, names->entries[i]->text, i);
    }
    return complete;
}

/* The place of the column's name, if on both sides only one column has it. */
static int64_t sole_place(const pairing *job, int64_t column) {
    for (int spelling = EXACT; spelling < SPELLINGS; spelling++) {
        name_text name = our_name(job, column, spelling);
        const name_entry *found = names_find(&job->theirs[spelling], name.text);
        if (found && !found->repeated && !names_find(&job->ours[spelling], name.text)->repeated) {
            return found->origin;
        }
    }
    return NO_PLACE;
}

static void bind(pairing *job, int64_t column, int64_t place) {
    if (place != NO_PLACE && !job->taken[place]) {
        job->reader->columns[column].place = place;
        job->taken[place] = true;
    }
}

/* A name on the command line goes before the saved one, and that before a number, which may be the
 * training file's. */
static bool bind_label(pairing *job, const table_request *request) {
    csv_file *table = &job->reader->table;
    const schema *meaning = job->reader->meaning;
    int64_t place = is_column_name(request->label) ? NO_PLACE : sole_place(job, meaning->label);
    if (place == NO_PLACE && !request->features_only) {
        if (!request->label) {
            return ask_for_label(table);
        }
        if (!find_column(table, "--label", request->label, &place)) {
            return false;
        }
    }
    bind(job, meaning->label, place);
    return true;
}

static bool is_unbound(const pairing *job, int64_t column) {
    return column != job->reader->meaning->label && job->reader->columns[column].place == NO_PLACE;
}

static bool is_missing(const pairing *job, int64_t column) {
    return is_unbound(job, column) && inputs_of(&job->reader->meaning->columns[column]) > 0;
}

/* Columns that share a name can be told apart only if the header is the training file's. */
static void bind_same_header(pairing *job) {
    const csv_file *table = &job->reader->table;
    const schema *meaning = job->reader->meaning;
    int64_t label = job->reader->columns[meaning->label].place;
    if (label == NO_PLACE && table->column_count == meaning->column_count) {
        label = table->places[meaning->label];
    }
    if (table->column_count - (label != NO_PLACE) != meaning->column_count - 1) {
        return;
    }
    for (int binds = 0; binds <= 1; binds++) {
        const int64_t *next = table->places;
        for (int64_t i = 0; i < meaning->column_count; i++) {
            if (i == meaning->label) {
                continue;
            }
            next += *next == label;
            name_text theirs = folded(header_name(&table->layout.head, *next).text);
            if (strcmp(theirs.text, our_name(job, i, FOLDED).text) != 0) {
                return;
            }
            if (binds && is_unbound(job, i)) {
                bind(job, i, *next);
            }
            next++;
        }
    }
}

/* If as many columns are left on both sides, they are paired in their order. */
static void bind_renamed(pairing *job) {
    csv_file *table = &job->reader->table;
    const schema *meaning = job->reader->meaning;
    int64_t spare = 0;
    int64_t unbound = 0;
    int64_t missing = 0;
    for (int64_t i = 0; i < table->column_count; i++) {
        spare += !job->taken[table->places[i]];
    }
    for (int64_t i = 0; i < meaning->column_count; i++) {
        unbound += is_unbound(job, i);
        missing += is_missing(job, i);
    }
    const int64_t *next = table->places;
    for (int64_t i = 0; missing > 0 && i < meaning->column_count; i++) {
        if (spare == unbound ? is_unbound(job, i) : spare == missing && is_missing(job, i)) {
            while (job->taken[*next]) {
                next++;
            }
            bind(job, i, *next);
            remark_on_column(table, *next, "takes the place of the model's '%s'",
                             printable(meaning->names.entries[i]->text).text);
        }
    }
}

static bool has_all_features(const pairing *job) {
    const csv_file *table = &job->reader->table;
    const schema *meaning = job->reader->meaning;
    for (int64_t i = 0; i < meaning->column_count; i++) {
        if (is_missing(job, i)) {
            const name_entry *found =
                names_find(&job->theirs[FOLDED], our_name(job, i, FOLDED).text);
            name_text name = printable(meaning->names.entries[i]->text);
            return found && found->repeated
                       ? refuse_cell(table->path, &table->layout.head, found->origin,
                                     "a second column is called '%s'", name.text)
                       : FAIL("%s lacks the model's column '%s'", table->path, name.text);
        }
    }
    return true;
}

static bool pair_names(pairing *job, const table_request *request, bool may_rename) {
    csv_file *table = &job->reader->table;
    if (!list_names(job) || !bind_label(job, request)) {
        return false;
    }
    for (int64_t i = 0; i < job->reader->meaning->column_count; i++) {
        if (is_unbound(job, i)) {
            bind(job, i, sole_place(job, i));
        }
    }
    bind_same_header(job);
    if (may_rename) {
        bind_renamed(job);
    }
    if (!has_all_features(job)) {
        return false;
    }
    for (int64_t i = 0; i < table->column_count; i++) {
        if (!job->taken[table->places[i]]) {
            remark_on_column(table, table->places[i], "is not used by the model");
        }
    }
    return true;
}

bool match_by_name(table_reader *reader, const table_request *request, bool may_rename) {
    pairing job = {.reader = reader, .taken = allocate(reader->table.layout.width, sizeof(bool))};
    bool matched = job.taken && pair_names(&job, request, may_rename);
    for (int spelling = EXACT; spelling < SPELLINGS; spelling++) {
        names_free(&job.theirs[spelling]);
        names_free(&job.ours[spelling]);
    }
    free(job.taken);
    return matched;
}
