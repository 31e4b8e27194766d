#include "examples/train/predict.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/files/csv_lookup.h"
#include "examples/train/files/number.h"
#include "examples/train/imported.h"
#include "examples/train/source_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct answer {
    int64_t best; /* the index of the largest output */
    double value; /* its probability, or a regression's output; NaN if any output is not finite */
} answer;

typedef struct answer_sheet {
    const schema *meaning;
    row_source *source;
    answer *answers;  /* one for each row */
    float *outputs;   /* all of each row's, for --probabilities; or NULL */
    int64_t id_place; /* of the column for --id, or NO_PLACE */
} answer_sheet;

static bool has_any(cell field, const char *characters) {
    bool found = false;
    for (; !found && *characters != '\0'; characters++) {
        found = memchr(field.text, *characters, field.length) != NULL;
    }
    return found;
}

/* An apostrophe keeps a spreadsheet from running text as a formula. */
static void print_field(const char *prefix, cell field) {
    bool formula = prefix[0] == '\0' && field.length > 0 && strchr("=+-@\t\r", field.text[0]) &&
                   !parse_number(field.text, field.length, 0, &(number){0});
    const char *quote = has_any(field, ",;\"\t\r\n") ? "\"" : "";
    printf("%s%s", quote, formula ? "'" : prefix);
    for (size_t i = 0; i < field.length; i++) {
        if (field.text[i] == '"' && !field.quoted) { /* between quotes it is doubled already */
            putchar('"');
        }
        putchar(field.text[i]);
    }
    fputs(quote, stdout);
}

static void print_class(const char *prefix, const schema *meaning, int64_t index) {
    const char *name = vocabulary_name(&meaning->classes, index);
    print_field(prefix, (cell){name, strlen(name), false});
}

static void note_answer(int64_t row, const float *outputs, int64_t count, void *user) {
    const answer_sheet *sheet = user;
    int64_t best = largest_output(outputs, count);
    double value =
        sheet->meaning->regression ? outputs[0] : probability_of_largest(outputs, count, best);
    sheet->answers[row] = (answer){best, all_finite(outputs, count) ? value : NAN};
    if (sheet->outputs) {
        memcpy(&sheet->outputs[row * count], outputs, (size_t)count * sizeof(float));
    }
}

static bool all_answered(const char *path, const answer *answers, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        if (isnan(answers[row].value)) {
            return FAIL("%s: row %" PRId64 " overflows fp32 inside the model, so it has no "
                        "prediction; look for a feature that is far too large",
                        path, row + 1);
        }
    }
    return true;
}

/* Nine for the model's output, and those that a large mean puts before them. */
static int digits_for(scaling scale) {
    return 9 + (int)log10(fmin(fmax(fabs(scale.mean) / scale.deviation, 1), 1e8));
}

static void print_header(const answer_sheet *sheet) {
    if (sheet->id_place != NO_PLACE) {
        const csv_layout *layout = &sheet->source->reader.table.layout;
        cell name = cell_at(&layout->head, sheet->id_place);
        print_field("", layout->has_header && name.length > 0 ? name : (cell){"id", 2, false});
        putchar(',');
    }
    fputs(sheet->meaning->regression ? "prediction" : "prediction,probability", stdout);
    for (int64_t i = 0; sheet->outputs && i < output_count(sheet->meaning); i++) {
        putchar(',');
        print_class("probability_", sheet->meaning, i);
    }
    putchar('\n');
}

static void print_classes(const answer_sheet *sheet, int64_t row) {
    const answer *own = &sheet->answers[row];
    int64_t count = output_count(sheet->meaning);
    print_class("", sheet->meaning, own->best);
    printf(",%.6f", own->value);
    for (int64_t i = 0; sheet->outputs && i < count; i++) {
        const float *outputs = &sheet->outputs[row * count];
        printf(",%.6f", own->value * exp((double)outputs[i] - outputs[own->best]));
    }
}

static void print_answers(const answer_sheet *sheet) {
    const scaling target_scale = sheet->meaning->target;
    const int digits = digits_for(target_scale);
    print_header(sheet);
    for (int64_t row = 0; row < sheet->source->rows; row++) {
        if (sheet->id_place != NO_PLACE) {
            const record *cells = csv_read_row(&sheet->source->reader.table, row);
            print_field("", cell_at(cells, sheet->id_place));
            putchar(',');
        }
        if (sheet->meaning->regression) {
            printf("%.*g", digits,
                   target_scale.mean + target_scale.deviation * sheet->answers[row].value);
        } else {
            print_classes(sheet, row);
        }
        putchar('\n');
    }
}

static bool find_id(const char *given, const csv_file *table, int64_t *place) {
    if (strcmp(given, "0") == 0 && table->has_row_names) {
        *place = 0;
        return true;
    }
    return find_column(table, "--id", given, place);
}

static bool start_sheet(const train_options *options, answer_sheet *sheet) {
    int64_t rows = sheet->source->rows;
    if (options->id && !find_id(options->id, &sheet->source->reader.table, &sheet->id_place)) {
        return false;
    }
    if (options->probabilities) {
        sheet->outputs = allocate(rows * output_count(sheet->meaning), sizeof(float));
    }
    sheet->answers = allocate(rows, sizeof(answer));
    return sheet->answers && (sheet->outputs || !options->probabilities);
}

/* Nothing is printed unless every row has an answer, so a part never passes for the whole. */
static bool answer_rows(const train_options *options, const training *model, row_source *source) {
    const dataset data = {source->rows, source->meaning->input_count, .source = source};
    answer_sheet sheet = {source->meaning, source, .id_place = NO_PLACE};
    bool answered = start_sheet(options, &sheet) &&
                    model_apply(model, &data, 1, options->training.batch, note_answer, &sheet) &&
                    all_answered(options->data, sheet.answers, data.rows);
    if (answered) {
        source_report_gaps(source);
        print_answers(&sheet);
    }
    free(sheet.answers);
    free(sheet.outputs);
    return answered;
}

bool predict(const train_options *options, const saved_model *saved) {
    schema meaning = {0};
    training model = {0};
    row_source *source = NULL;
    const table_request request = request_for(options);
    bool complete = saved_schema(saved, &meaning) &&
                    (!options->probabilities || !meaning.regression ||
                     FAIL("%s is a regression, so it has no --probabilities", saved->path)) &&
                    source_open(options->data, PART_TEST, &request, &meaning, &source) &&
                    source_match(source, &meaning) &&
                    (!options->imported || imported_fit(options->imported, source, &meaning)) &&
                    model_for_predicting(options, &meaning, &model) &&
                    model_load(options, saved->checkpoint, saved->path, false, &model) &&
                    answer_rows(options, &model, source);
    source_close(source);
    training_destroy(&model);
    schema_free(&meaning);
    return complete;
}
