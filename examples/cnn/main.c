/* dpar-cnn: trains a small convolutional network with BatchNorm on Fashion-MNIST. */
#include "examples/common/cnn.h"
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/common/training.h"
#include "examples/train/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BATCH = 256, HIDDEN = 128 };
static const int64_t channels[CNN_BLOCKS] = {32, 64};
static const double dropout = 0.3;
static const double first_rate = 0.002; /* it falls in a straight line to zero */

typedef struct settings {
    const char *data;
    const char *devices;
    int precision;
    int64_t epochs;
    int64_t seed;
    double target;
} settings;

static settings read_settings(int argc, char **argv) {
    settings given = {fashion_mnist_folder(), "auto", DP_PRECISION_FP32, 8, 0, 0.91};
    const flag flags[] = {
        {"--data", "DIR", "a folder of IDX files with square images", .text = &given.data},
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &given.devices},
        {"--precision", NULL, "of the products", .choice = &given.precision,
         .choices = precision_names},
        {"--epochs", "N", "passes over the training images", .integer = &given.epochs, .minimum = 1,
         .maximum = INT32_MAX},
        {"--seed", "N", "for the weights, the order of images and dropout", .integer = &given.seed},
        {"--target", "PART", "fail if the last test accuracy is below this", .real = &given.target,
         .maximum = 1},
    };
    parse_flags(argc, argv,
                "Trains a small convolutional network with BatchNorm on Fashion-MNIST. That takes\n"
                "seconds on a GPU, and minutes on a few CPU cores.",
                flags, COUNT_OF(flags));
    return given;
}

static bool create_model(const settings *given, const problem *task, training *model) {
    int64_t side = llround(sqrt((double)task->train.columns));
    if (side * side != task->train.columns) {
        return FAIL("%s: an image has %" PRId64 " pixels, so it is not square", given->data,
                    task->train.columns);
    }
    const dp_module_options seeded = DP_INIT(dp_module_options, .seed = (uint64_t)given->seed);
    if (!succeeded(dp_module_create(&seeded, &model->module))) {
        return false;
    }
    add_cnn(model->module, side, channels, (const int64_t[]){HIDDEN, output_count(&task->meaning)},
            2, dropout);
    return training_start(
        model, DP_PARALLEL_OPTIONS(.devices = given->devices, .precision = given->precision),
        DP_OPTIMIZER_OPTIONS(.weight_decay = 0.05), NULL);
}

static bool train_epoch(const training *model, dp_loader *loader, int64_t epochs, double *loss) {
    dp_batch batch = DP_SIZED(dp_batch);
    dp_loader_info at = DP_SIZED(dp_loader_info);
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool trained = succeeded(dp_reset_mean_loss(model->optimizer));
    while (trained && !batch.ends_epoch && succeeded(dp_get_loader_info(loader, &at))) {
        double done = ((double)at.epoch + (double)at.row / (double)at.rows) / (double)epochs;
        trained = succeeded(dp_set_learning_rate(model->optimizer, first_rate * (1 - done))) &&
                  succeeded(dp_loader_next(loader, &batch)) &&
                  succeeded(dp_train_step(model->trainer, &batch.tensors[0], &batch.tensors[1]));
    }
    trained = trained && batch.ends_epoch && succeeded(dp_get_metrics(model->optimizer, &metrics));
    *loss = metrics.mean_loss;
    return trained;
}

static bool test(const training *model, dp_loader *loader, int64_t rows, double *accuracy) {
    dp_batch batch = DP_SIZED(dp_batch);
    dp_tensor *logits = NULL;
    int64_t correct = 0;
    bool tested = succeeded(dp_set_mode(model->parallel, DP_MODE_EVAL));
    while (tested && !batch.ends_epoch) {
        tested = succeeded(dp_loader_next(loader, &batch)) &&
                 succeeded(dp_forward(model->parallel, &batch.tensors[0], &logits));
        correct += tested ? count_correct(logits, batch.tensors[1]) : 0;
    }
    dp_tensor_destroy(logits);
    *accuracy = (double)correct / (double)rows;
    return tested;
}

static bool run_epochs(const settings *given, const problem *task, const training *model) {
    dp_loader *training_images = NULL;
    dp_loader *test_images = NULL;
    bool running =
        create_loader(model->parallel, &task->train, DP_I32,
                      DP_LOADER_OPTIONS(.batch_rows = BATCH, .seed = (uint64_t)given->seed,
                                        .residence = DP_RESIDENCE_DEVICE_IF_FITS),
                      &training_images) &&
        create_loader(model->parallel, &task->test, DP_I32,
                      DP_LOADER_OPTIONS(.batch_rows = 500, .in_order = 1), &test_images);
    double start = seconds_now();
    double accuracy = 0;
    for (int64_t epoch = 1; running && epoch <= given->epochs; epoch++) {
        double loss = 0;
        running = train_epoch(model, training_images, given->epochs, &loss) &&
                  test(model, test_images, task->test.rows, &accuracy);
        if (running) {
            printf("epoch %2" PRId64 "  loss %.4f  test accuracy %.2f%%  at %.1f s\n", epoch, loss,
                   100 * accuracy, seconds_now() - start);
            fflush(stdout);
        }
    }
    dp_loader_destroy(training_images);
    dp_loader_destroy(test_images);
    return running && (accuracy >= given->target ||
                       FAIL("the accuracy is below the target of %g%%", 100 * given->target));
}

int main(int argc, char **argv) {
    const settings given = read_settings(argc, argv);
    problem task = {0};
    training model = {0};
    const train_options source = {.data = given.data, .no_normalize = true};
    bool learned = load_problem(&source, &task) && create_model(&given, &task, &model) &&
                   run_epochs(&given, &task, &model);
    training_destroy(&model);
    problem_free(&task);
    return exit_status(learned);
}
