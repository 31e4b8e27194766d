#include "examples/train/epoch.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/batches.h"
#include "examples/train/progress.h"

static bool train_on_batches(const training *model, batches *walk, progress_bar *bar) {
    while (batches_remain(walk)) {
        if (!batches_advance(walk) ||
            !succeeded(dp_train_step(model->trainer, &walk->features, &walk->labels))) {
            return false;
        }
        progress_show(bar, (double)walk->position / (double)walk->data->rows);
    }
    return succeeded(dp_trainer_flush(model->trainer));
}

static bool train(const train_options *options, const dataset *data, const training *model,
                  epoch_result *result) {
    double start = seconds_now();
    batches walk;
    bool ready = batches_start(&walk, data, options->batch);
    if (ready && !options->no_shuffle) {
        batches_shuffle(&walk, (uint64_t)options->seed, result->epoch);
    }
    progress_bar bar = progress_start(result->epoch, options->epochs);
    dp_metrics metrics = {.size = sizeof metrics};
    bool trained = ready && succeeded(dp_reset_mean_loss(model->optimizer)) &&
                   train_on_batches(model, &walk, &bar) &&
                   succeeded(dp_get_metrics(model->optimizer, &metrics));
    progress_erase(&bar);
    batches_free(&walk);
    result->loss = metrics.mean_loss;
    result->samples_per_second = (double)data->rows / (seconds_now() - start);
    return trained;
}

static bool test(const train_options *options, const dataset *data, const training *model,
                 epoch_result *result) {
    batches walk;
    dp_tensor *logits = NULL; /* the first forward makes it, and the others reuse it */
    int64_t correct = 0;
    bool tested = batches_start(&walk, data, options->batch) &&
                  succeeded(dp_set_mode(model->parallel, DP_MODE_EVAL));
    while (tested && batches_remain(&walk)) {
        tested = batches_advance(&walk) &&
                 succeeded(dp_forward(model->parallel, &walk.features, &logits));
        correct += tested ? count_correct(logits, walk.labels) : 0;
    }
    dp_tensor_destroy(logits);
    batches_free(&walk);
    result->test_accuracy = (double)correct / (double)data->rows;
    return tested;
}

bool run_epoch(const train_options *options, const problem *task, const training *model,
               int64_t epoch, epoch_result *result) {
    *result = (epoch_result){.epoch = epoch};
    return train(options, &task->train, model, result) && test(options, &task->test, model, result);
}
