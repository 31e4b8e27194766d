#include "examples/train/recovery.h"

#include "examples/common/program.h"

bool note_pass_start(train_run *run) {
    dp_loader_info position = DP_SIZED(dp_loader_info);
    int64_t updates = 0;
    if (!count_updates(&run->model, &updates) ||
        !succeeded(dp_get_loader_info(run->loader, &position))) {
        return false;
    }
    run->pass = (pass_start){updates, position.epoch, position.row};
    return true;
}

static bool seek_behind(const train_run *run, int64_t updates) {
    const training_options *options = &run->options->training;
    int64_t rows = run->task.train.rows;
    double row = (double)run->pass.row + (double)(updates - run->pass.updates) *
                                             (double)options->accumulate * (double)options->batch;
    return succeeded(
        dp_loader_seek(run->loader, run->pass.epoch, row < (double)rows ? (int64_t)row : rows));
}

bool recover(train_run *run) {
    const train_options *options = run->options;
    if (!should_recover(&options->training, &run->model)) {
        return false;
    }
    dp_loader_destroy(run->loader);
    run->loader = NULL;
    return recover_training(&options->training, loss_for(&run->task.meaning), &run->model,
                            &run->recovery) &&
           run_start_loader(run) && seek_behind(run, run->recovery.updates) &&
           (!options->trace || succeeded(dp_trace_start(run->model.parallel, NULL)));
}
