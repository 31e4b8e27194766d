#include "examples/train/problem.h"

#include "examples/common/program.h"
#include "examples/common/random.h"
#include "examples/train/columns/classes.h"
#include "examples/train/columns/standardise.h"
#include "examples/train/imported.h"
#include "examples/train/source_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *fashion_mnist_folder(void) {
    const char *folder = getenv("DPAR_FASHION_MNIST");
    return folder ? folder : "/usr/share/datasets/fashion-mnist";
}

/* NULL stands for the generated problem. */
static const char *choose_source(const train_options *options, problem *task) {
    task->origin = options->data;
    if (options->data) {
        return options->data;
    }
    if (is_folder(fashion_mnist_folder())) {
        task->origin = "Fashion-MNIST";
        return fashion_mnist_folder();
    }
    task->origin = "a generated problem, since dataset-fashion-mnist is not installed";
    return NULL;
}

/* Every row has the same chance, and both sets keep their order. */
static bool hold_out(const train_options *options, dataset *train, dataset *test) {
    if (options->holdout <= 0) {
        return true;
    }
    int64_t rows = train->rows;
    int64_t wanted = llround(options->holdout * (double)rows);
    if (wanted == 0 || wanted == rows) {
        return FAIL("--holdout %g of %" PRId64 " rows leaves none to %s on", options->holdout, rows,
                    wanted == 0 ? "test" : "train");
    }
    *test = (dataset){.source = train->source, .chosen = allocate(wanted, sizeof(int64_t))};
    *train = (dataset){.source = train->source, .chosen = allocate(rows - wanted, sizeof(int64_t))};
    if (!test->chosen || !train->chosen) {
        return false;
    }
    random_stream stream = random_start((uint64_t)options->training.seed, 0);
    for (int64_t row = 0; row < rows; row++) {
        dataset *to = random_below(&stream, rows - row) < wanted - test->rows ? test : train;
        to->chosen[to->rows++] = row;
    }
    return true;
}

static bool open_part(const char *name, data_part part, const table_request *request, problem *task,
                      dataset *data) {
    if (!source_open(name, part, request, &task->meaning, &task->sources[part])) {
        return false;
    }
    *data = (dataset){.source = task->sources[part], .rows = task->sources[part]->rows};
    return true;
}

static bool open_sources(const train_options *options, problem *task) {
    schema *meaning = &task->meaning;
    bool is_new = meaning->column_count == 0;
    const char *name = choose_source(options, task);
    table_request request = request_for(options);
    if (is_new) {
        meaning->standardised = !options->no_normalize;
    } else {
        request.regression = meaning->regression;
    }
    if (!open_part(name, PART_TRAIN, &request, task, &task->train) ||
        !hold_out(options, &task->train, &task->test) ||
        !(is_new ? source_describe(task->train.source, rows_in_source(&task->train), meaning)
                 : source_adopt(task->train.source, options->init != NULL, meaning))) {
        return false;
    }
    bool brings_test_set = !options->has_holdout && (!name || is_folder(name));
    if (!options->test && !brings_test_set) {
        return true;
    }
    request.ignore.count = request.categorical.count = 0; /* the schema has them now */
    return open_part(options->test ? options->test : name, PART_TEST, &request, task,
                     &task->test) &&
           source_match(task->test.source, meaning);
}

/* Saved scalings stay, and --init only says how these rows differ. */
static bool measure(const train_options *options, problem *task) {
    schema *meaning = &task->meaning;
    row_source *source = task->train.source;
    if (meaning->scales && !options->init) {
        return true;
    }
    moments *sums = allocate(meaning->input_count + 1, sizeof(moments));
    bool complete = sums != NULL;
    for (int64_t i = 0; complete && i < task->train.rows; i++) {
        complete = source_read_row(source, selected_row(rows_in_source(&task->train), i));
        if (complete) {
            measure_row(source->values, meaning->input_count + meaning->regression, sums);
        }
    }
    if (complete && meaning->scales) {
        compare_scalings(sums, meaning, task->origin);
    } else {
        complete = complete && set_scalings(sums, meaning);
    }
    free(sums);
    source_forget_gaps(source);
    return complete;
}

static bool read_classes(const train_options *options, problem *task, label_list labels[2]) {
    vocabulary *classes = &task->meaning.classes;
    for (data_part part = PART_TRAIN; part <= PART_TEST; part++) {
        if (task->sources[part] && !source_read_labels(task->sources[part], &labels[part])) {
            return false;
        }
    }
    if (options->imported && !imported_name_classes(options->imported, labels, classes)) {
        return false;
    }
    /* An imported model's outputs are fixed, and need not all have rows. */
    bool are_settled = options->resume || (options->imported && classes->names.count > 0);
    return are_settled ? apply_classes(&labels[PART_TRAIN], classes) &&
                             apply_classes(&labels[PART_TEST], classes)
                       : number_classes(&labels[PART_TRAIN], &labels[PART_TEST], classes);
}

static void close_sources(problem *task) {
    for (data_part part = PART_TRAIN; part <= PART_TEST; part++) {
        source_close(task->sources[part]);
        task->sources[part] = NULL;
    }
    task->train.source = task->test.source = NULL;
}

static bool load_rows(problem *task, const label_list labels[2], int64_t memory) {
    int64_t columns = task->train.columns = task->test.columns = task->meaning.input_count;
    bool fits = (task->train.rows + task->test.rows) * columns * (int64_t)sizeof(float) <= memory;
    const label_list *of_test = &labels[task->sources[PART_TEST] ? PART_TEST : PART_TRAIN];
    if (!dataset_load(&task->train, labels[PART_TRAIN].of_row, fits, &task->checksum) ||
        !dataset_load(&task->test, of_test->of_row, fits, &(uint32_t){0})) {
        return false;
    }
    for (data_part part = PART_TRAIN; part <= PART_TEST && task->sources[part]; part++) {
        source_report_gaps(task->sources[part]);
    }
    if (fits) {
        close_sources(task);
    } else {
        complain("%s is too large to keep in memory, so each epoch reads it again", task->origin);
    }
    return true;
}

static bool fit_imported(imported_model *model, const problem *task) {
    const row_source *test = task->sources[PART_TEST];
    return !model || (imported_fit(model, task->train.source, &task->meaning) &&
                      (!test || imported_takes(model, test, &task->meaning)));
}

bool load_problem_within(const train_options *options, int64_t memory, problem *task) {
    label_list labels[2] = {0};
    bool loaded = open_sources(options, task) && fit_imported(options->imported, task) &&
                  measure(options, task) &&
                  (task->meaning.regression || read_classes(options, task, labels)) &&
                  load_rows(task, labels, memory);
    labels_free(&labels[PART_TRAIN]);
    labels_free(&labels[PART_TEST]);
    return loaded;
}

bool load_problem(const train_options *options, problem *task) {
    return load_problem_within(options, INT64_MAX, task);
}

void problem_free(problem *task) {
    close_sources(task);
    schema_free(&task->meaning);
    dataset_free(&task->train);
    dataset_free(&task->test);
}
