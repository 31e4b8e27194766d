#include "examples/train/predict.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/classes.h"
#include "examples/train/source.h"
#include "examples/train/standardise.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An apostrophe keeps a spreadsheet from running a name as a formula. */
static void print_class_name(const char *name) {
    double value = 0;
    bool formula = strchr("=+-@\t\r", name[0]) && !is_whole_number(name, &value);
    const char *quote = strpbrk(name, ",;\"\t\r\n") ? "\"" : "";
    printf("%s%s", quote, formula ? "'" : "");
    for (; *name != '\0'; name++) {
        if (*name == '"') {
            putchar('"');
        }
        putchar(*name);
    }
    fputs(quote, stdout);
}

typedef struct answer {
    int64_t best; /* the index of the largest output */
    double value; /* its probability, or a regression's output; NaN if any output is not finite */
} answer;

typedef struct answer_sheet {
    const schema *meaning;
    answer *answers; /* one for each row */
} answer_sheet;

static double probability_of(int64_t best, const float *outputs, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += exp((double)outputs[i] - outputs[best]);
    }
    return 1 / sum;
}

static void note_answer(int64_t row, const float *outputs, int64_t count, void *user) {
    const answer_sheet *sheet = user;
    int64_t best = largest_output(outputs, count);
    double value = sheet->meaning->regression ? outputs[0] : probability_of(best, outputs, count);
    sheet->answers[row] = (answer){best, all_finite(outputs, count) ? value : NAN};
}

static bool all_answered(const char *source, const answer *answers, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        if (isnan(answers[row].value)) {
            return FAIL("%s: row %" PRId64 " overflows fp32 inside the model, so it has no "
                        "prediction; look for a feature that is far too large",
                        source, row + 1);
        }
    }
    return true;
}

/* Nine for the model's output, and those that a large mean puts before them. */
static int digits_for(scaling scale) {
    return 9 + (int)log10(fmin(fmax(fabs(scale.mean) / scale.deviation, 1), 1e8));
}

static void print_answers(const schema *meaning, const answer *answers, int64_t rows) {
    const int digits = digits_for(meaning->target);
    puts(meaning->regression ? "prediction" : "prediction,probability");
    for (const answer *next = answers; next < answers + rows; next++) {
        if (meaning->regression) {
            printf("%.*g\n", digits,
                   meaning->target.mean + meaning->target.deviation * next->value);
        } else {
            print_class_name(meaning->classes.entries[next->best]->text);
            printf(",%.6f\n", next->value);
        }
    }
}

/* Nothing is printed unless every row has an answer, so a part never passes for the whole. */
static bool answer_rows(const train_options *options, const schema *meaning, const training *model,
                        const dataset *data) {
    answer_sheet sheet = {meaning, allocate(data->rows, sizeof(answer))};
    bool answered = sheet.answers &&
                    model_apply(model, data, options->batch, note_answer, &sheet) &&
                    all_answered(options->data, sheet.answers, data->rows);
    if (answered) {
        print_answers(meaning, sheet.answers, data->rows);
    }
    free(sheet.answers);
    return answered;
}

bool predict(const train_options *options, const saved_model *saved) {
    schema meaning = {0};
    training model = {0};
    table rows = {0};
    table_request request = request_for(options);
    request.features_only = true;
    request.like = &meaning.columns;
    bool complete = saved_schema(saved, &meaning) &&
                    model_for_predicting(options, &meaning, &model) &&
                    load_weights(saved, model.module) &&
                    read_source(options->data, PART_TEST, &request, &rows) &&
                    scale_features(&meaning, options->data, &rows.data) &&
                    answer_rows(options, &meaning, &model, &rows.data);
    table_free(&rows);
    training_destroy(&model);
    schema_free(&meaning);
    return complete;
}
