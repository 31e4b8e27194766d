#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/common/training.h"
#include "examples/resnet/commands.h"
#include "examples/resnet/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool check_sets(const image_set *train, const image_set *test) {
    if (!train->labels || (test->pixels && !test->labels)) {
        return FAIL("%s has no labels; name them as IMAGES.npy,LABELS.npy",
                    train->labels ? test->path : train->path);
    }
    if (train->classes < 2 || train->shape.dims[0] < 2) {
        return FAIL("%s: training needs at least two images and two classes", train->path);
    }
    return !test->pixels ||
           memcmp(&train->shape.dims[1], &test->shape.dims[1], 3 * sizeof(int64_t)) == 0 ||
           FAIL("the images of %s differ in size or channels from those of %s", test->path,
                train->path);
}

static bool start(const settings *given, const image_set *train, int64_t classes, training *model) {
    if (!create_model(given, train, classes, &model->module)) {
        return false;
    }
    if (given->head_only && !(succeeded(dp_set_frozen(model->module, "", 1)) &&
                              succeeded(dp_set_frozen(model->module, "fc", 0)))) {
        return false;
    }
    return training_start(
        model, DP_PARALLEL_OPTIONS(.devices = given->devices, .precision = given->precision),
        DP_OPTIMIZER_OPTIONS(.weight_decay = 0.05), NULL);
}

/* The images stay in their file, which may be larger than memory, and travel as bytes. */
static bool open_loader(const settings *given, const training *model, const image_set *set,
                        bool for_training, dp_loader **loader) {
    const int64_t rows = set->shape.dims[0];
    /* A short last batch could be one row, of which BatchNorm can take no statistics. */
    const dp_loader_options options = DP_INIT(
        dp_loader_options, .batch_rows = given->batch < rows ? given->batch : rows,
        .seed = (uint64_t)given->seed, .in_order = !for_training, .drop_last = for_training);
    dp_tensor *const arrays[] = {set->pixels, set->labels};
    return succeeded(dp_loader_create(model->parallel, arrays, 2, &options, loader));
}

/* The learning rate falls in a straight line to zero. */
static bool train_epoch(const settings *given, const training *model, dp_loader *loader,
                        double *loss) {
    dp_batch batch = DP_SIZED(dp_batch);
    dp_loader_info at = DP_SIZED(dp_loader_info);
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool trained = succeeded(dp_reset_mean_loss(model->optimizer));
    while (trained && !batch.ends_epoch && succeeded(dp_get_loader_info(loader, &at))) {
        double done = ((double)at.epoch + (double)at.row / (double)at.rows) / (double)given->epochs;
        trained = succeeded(dp_set_learning_rate(model->optimizer, given->rate * (1 - done))) &&
                  succeeded(dp_loader_next(loader, &batch)) &&
                  succeeded(dp_train_step(model->trainer, &batch.tensors[0], &batch.tensors[1]));
    }
    trained = trained && batch.ends_epoch && succeeded(dp_get_metrics(model->optimizer, &metrics));
    *loss = metrics.mean_loss;
    return trained && (isfinite(*loss) || FAIL("the loss is not finite; try a lower --lr"));
}

static bool count_correct_rows(const training *model, dp_loader *loader, int64_t *correct) {
    dp_batch batch = DP_SIZED(dp_batch);
    dp_tensor *logits = NULL;
    bool tested = succeeded(dp_set_mode(model->parallel, DP_MODE_EVAL));
    while (tested && !batch.ends_epoch) {
        tested = succeeded(dp_loader_next(loader, &batch)) &&
                 succeeded(dp_forward(model->parallel, &batch.tensors[0], &logits));
        *correct += tested ? count_correct(logits, batch.tensors[1]) : 0;
    }
    dp_tensor_destroy(logits);
    return tested;
}

static bool run_epochs(const settings *given, const training *model, const image_set *train,
                       const image_set *test) {
    dp_loader *training_images = NULL;
    dp_loader *test_images = NULL;
    bool running = open_loader(given, model, train, true, &training_images) &&
                   (!test->pixels || open_loader(given, model, test, false, &test_images));
    const double began = seconds_now();
    for (int64_t epoch = 1; running && epoch <= given->epochs; epoch++) {
        double loss = 0;
        int64_t correct = 0;
        running = train_epoch(given, model, training_images, &loss) &&
                  (!test_images || count_correct_rows(model, test_images, &correct));
        if (!running) {
            break;
        }
        printf("epoch %2" PRId64 "  loss %.4f", epoch, loss);
        if (test_images) {
            printf("  test accuracy %.2f%%", 100 * (double)correct / (double)test->shape.dims[0]);
        }
        printf("  at %.1f s\n", seconds_now() - began);
        fflush(stdout);
    }
    dp_loader_destroy(training_images);
    dp_loader_destroy(test_images);
    return running;
}

bool fine_tune(const settings *given, const image_set *train, const image_set *test) {
    training model = {0};
    const int64_t classes = train->classes > test->classes ? train->classes : test->classes;
    bool tuned = check_sets(train, test) && start(given, train, classes, &model) &&
                 run_epochs(given, &model, train, test) &&
                 (!given->save || succeeded(dp_checkpoint_save(model.module, given->save, NULL)));
    training_destroy(&model);
    return tuned;
}
