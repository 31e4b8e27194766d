#include "examples/train/run.h"

#include "examples/common/program.h"

#include <stdlib.h>

static bool start_loader(train_run *run) {
    const dataset *data = &run->task.train;
    const dp_loader_options options = {
        .size = sizeof options,
        .batch_rows = run->options->batch < data->rows ? run->options->batch : data->rows,
        .seed = (uint64_t)run->options->seed,
        .in_order = run->options->no_shuffle,
        .residence = DP_RESIDE_IF_FITS,
    };
    return create_loader(run->model.parallel, data, run->task.meaning.regression ? DP_F32 : DP_I32,
                         &options, &run->loader);
}

bool run_start(const train_options *options, train_run *run) {
    *run = (train_run){.options = options};
    dp_device_list devices; /* resolved first, so that a mistake shows before a long read */
    return succeeded(dp_resolve_devices(options->devices, &devices)) &&
           load_problem(options, &run->task) &&
           model_for_training(options, &run->task.meaning, &run->model) && start_loader(run);
}

void run_free(train_run *run) {
    dp_loader_destroy(run->loader);
    training_destroy(&run->model);
    problem_free(&run->task);
    free(run->history);
}

bool run_record_epoch(train_run *run, epoch_result result) {
    epoch_result *grown = reallocate(run->history, run->epochs_done + 1, sizeof result);
    if (!grown) {
        return false;
    }
    run->history = grown;
    run->history[run->epochs_done++] = result;
    run->loss_sum = 0;
    return true;
}
