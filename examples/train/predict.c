#include "examples/train/predict.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/classes.h"
#include "examples/train/source.h"
#include "examples/train/standardise.h"

#include <math.h>
#include <stdio.h>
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

static void print_row(int64_t row, const float *outputs, void *user) {
    const schema *meaning = user;
    if (row == 0) {
        puts(meaning->regression ? "prediction" : "prediction,probability");
    }
    if (meaning->regression) {
        printf("%.9g\n", meaning->target.mean + meaning->target.deviation * outputs[0]);
        return;
    }
    int64_t best = largest_output(outputs, meaning->classes.count);
    double sum = 0;
    for (int64_t i = 0; i < meaning->classes.count; i++) {
        sum += exp((double)outputs[i] - outputs[best]);
    }
    print_class_name(meaning->classes.entries[best]->text);
    printf(",%.6f\n", 1 / sum);
}

bool predict(const train_options *options, const saved_model *saved) {
    schema meaning = {0};
    training model = {0};
    table rows = {0};
    table_request request = request_for(options);
    request.features_only = true;
    request.like = &meaning.columns;
    bool complete =
        saved_schema(saved, &meaning) && model_for_predicting(options, &meaning, &model) &&
        load_weights(saved, model.module) && read_source(options->data, PART_TEST, &request, &rows);
    if (complete) {
        scale_features(&meaning, &rows.data);
        complete = model_apply(&model, &rows.data, options->batch, print_row, &meaning);
    }
    table_free(&rows);
    training_destroy(&model);
    schema_free(&meaning);
    return complete;
}
