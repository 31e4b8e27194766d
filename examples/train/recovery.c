#include "examples/train/recovery.h"

#include "examples/common/program.h"

static bool count_updates(const train_run *run, int64_t *updates) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool counted = succeeded(dp_get_metrics(run->model.optimizer, &metrics));
    *updates = metrics.updates + metrics.skipped_updates;
    return counted;
}

static int32_t device_count(const train_run *run) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    return dp_get_parallel_info(run->model.parallel, &info) == DP_OK ? info.device_count : 0;
}

bool note_pass_start(train_run *run) {
    dp_loader_info position = DP_SIZED(dp_loader_info);
    int64_t updates = 0;
    if (!count_updates(run, &updates) || !succeeded(dp_get_loader_info(run->loader, &position))) {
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
    if (!options->training.recover || !training_has_failed(&run->model)) {
        return false;
    }
    int32_t devices_before = device_count(run);
    int64_t updates = 0;
    dp_loader_destroy(run->loader);
    run->loader = NULL;
    if (!model_take_over(options, &run->task.meaning, &run->model) ||
        !count_updates(run, &updates)) {
        return false;
    }
    /* A broken link singles out no device, so the same ones get one more try. */
    bool futile = device_count(run) == devices_before;
    run->futile_recoveries = (updates == run->recovered_at ? run->futile_recoveries : 0) + futile;
    run->recovered_at = updates;
    return (run->futile_recoveries < 2 ||
            FAIL("the same devices have failed twice with no update between, so the run ends")) &&
           run_start_loader(run) && seek_behind(run, updates) &&
           (!options->trace || succeeded(dp_trace_start(run->model.parallel, NULL)));
}
