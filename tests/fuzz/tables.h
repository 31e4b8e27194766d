/* What the fuzzers of the trainer's readers share. */
#ifndef DPAR_TESTS_FUZZ_TABLES_H
#define DPAR_TESTS_FUZZ_TABLES_H

#include "examples/train/columns/classes.h"
#include "examples/train/problem.h"
#include "examples/train/source_rows.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition) {
        abort();
    }
}

typedef struct memory_file {
    int descriptor; /* the caller closes it */
    char path[32];
} memory_file;

static inline memory_file file_with(const void *data, size_t size) {
    memory_file file = {memfd_create("input", MFD_CLOEXEC), ""};
    require(file.descriptor >= 0 && write(file.descriptor, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

/* Rows that were accepted have finite numbers, and labels among the classes. */
static inline void check_rows(const dataset *data, const schema *meaning) {
    for (int64_t i = 0; i < data->rows * data->columns; i++) {
        require(isfinite(data->features[i]));
    }
    for (int64_t row = 0; row < data->rows; row++) {
        target wanted = data->targets[row];
        require(meaning->regression ? isfinite(wanted.value)
                                    : wanted.label >= 0 && wanted.label < output_count(meaning));
    }
}

static inline bool load_and_check(const train_options *options, problem *task) {
    bool loaded = load_problem(options, task);
    if (loaded) {
        require(task->train.rows > 0 && task->train.columns > 0);
        check_rows(&task->train, &task->meaning);
        check_rows(&task->test, &task->meaning);
    }
    return loaded;
}

/* Reads a file as --predict does. */
static inline void read_to_predict(const char *path, const schema *meaning) {
    const table_request request = {.features_only = true};
    row_source *source = NULL;
    float *inputs = calloc((size_t)meaning->input_count, sizeof(float));
    if (source_open(path, PART_TEST, &request, meaning, &source) && source_match(source, meaning)) {
        const dataset data = {source->rows, meaning->input_count, .source = source};
        for (int64_t row = 0; row < data.rows && dataset_read(&data, row, inputs); row++) {
            for (int64_t i = 0; i < data.columns; i++) {
                require(isfinite(inputs[i]));
            }
        }
        source_report_gaps(source);
    }
    source_close(source);
    free(inputs);
}

/* Reads an array as features, and as labels. */
static inline void use_array(const array *parsed) {
    double *values = calloc((size_t)parsed->columns, sizeof(double));
    for (int64_t row = 0; !array_holds_text(parsed) && row < parsed->rows &&
                          array_read_row(parsed, row, true, values);
         row++) {
        for (int64_t i = 0; i < parsed->columns; i++) {
            require(isnan(values[i]) || fabs(values[i]) <= FLT_MAX);
        }
    }
    free(values);

    label_list labels = {0};
    vocabulary classes = {0};
    if (parsed->columns == 1 && labels_from_array(parsed, NULL, &labels) &&
        number_classes(&labels, &(label_list){0}, &classes)) {
        for (int64_t row = 0; row < labels.rows; row++) {
            require(labels.of_row[row] >= 0 && labels.of_row[row] < classes.names.count);
        }
    }
    labels_free(&labels);
    vocabulary_free(&classes);
}

#endif
