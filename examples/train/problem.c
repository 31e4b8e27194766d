#include "examples/train/problem.h"

#include "examples/common/program.h"
#include "examples/common/random.h"
#include "examples/train/classes.h"
#include "examples/train/source.h"
#include "examples/train/standardise.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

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

static bool read_part(const char *source, data_part part, const table_request *request,
                      table *content) {
    return source ? read_source(source, part, request, content)
                  : generate_rows(part, request, content);
}

static bool read_tables(const train_options *options, const char *source, table *train,
                        table *test) {
    table_request request = request_for(options);
    if (!read_part(source, PART_TRAIN, &request, train)) {
        return false;
    }
    request.like = &train->scheme;
    if (options->test) {
        return read_source(options->test, PART_TEST, &request, test);
    }
    bool brings_test_set = !source || is_folder(source);
    return options->has_holdout || !brings_test_set || read_part(source, PART_TEST, &request, test);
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
    test->columns = train->columns;
    if (!dataset_reserve(test, wanted)) {
        return false;
    }
    random_stream stream = random_start((uint64_t)options->seed, 0);
    train->rows = 0;
    for (int64_t row = 0; row < rows; row++) {
        dataset *to = random_below(&stream, rows - row) < wanted - test->rows ? test : train;
        if (!dataset_copy_row(to, to->rows++, train, row)) {
            return false;
        }
    }
    return true;
}

static uint32_t checksum_of(const dataset *data) {
    size_t rows = (size_t)data->rows;
    uLong sum = crc32_z(0, (const Bytef *)data->targets, rows * sizeof(target));
    return (uint32_t)crc32_z(sum, (const Bytef *)data->features,
                             rows * (size_t)data->columns * sizeof(float));
}

static bool scale_rows(const schema *meaning, const char *origin, dataset *data) {
    bool scaled = scale_features(meaning, origin, data) && scale_targets(meaning, origin, data);
    dataset_drop_remainders(data);
    return scaled;
}

bool load_problem(const train_options *options, problem *task) {
    schema *meaning = &task->meaning;
    *meaning = (schema){.regression = options->regression, .target = {0, 1}};
    table train = {0};
    table test = {0};
    bool read = read_tables(options, choose_source(options, task), &train, &test) &&
                (options->regression || number_classes(&train, &test, &meaning->classes));
    task->train = train.data;
    task->test = test.data;
    meaning->columns = train.scheme;
    names_free(&train.spellings);
    names_free(&test.spellings);
    names_free(&test.scheme.feature_names);

    if (!read || !hold_out(options, &task->train, &task->test) ||
        (!options->no_normalize && !measure_scalings(&task->train, meaning)) ||
        !scale_rows(meaning, task->origin, &task->train) ||
        !scale_rows(meaning, options->test ? options->test : "the test set", &task->test)) {
        return false;
    }
    task->checksum = checksum_of(&task->train);
    return true;
}

void problem_free(problem *task) {
    schema_free(&task->meaning);
    dataset_free(&task->train);
    dataset_free(&task->test);
}

bool create_loader(dp_parallel *parallel, const dataset *data, dp_dtype target_type,
                   const dp_loader_options *options, dp_loader **loader) {
    dp_tensor *arrays[2] = {NULL, NULL};
    bool created = succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(data->rows, data->columns),
                                            data->features, &arrays[0])) &&
                   succeeded(dp_tensor_wrap(dp_cpu(), target_type, DP_SHAPE(data->rows),
                                            data->targets, &arrays[1])) &&
                   succeeded(dp_loader_create(parallel, arrays, 2, options, loader));
    dp_tensor_destroy(arrays[0]);
    dp_tensor_destroy(arrays[1]);
    return created;
}
