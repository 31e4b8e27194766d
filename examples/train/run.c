#include "examples/train/run.h"

#include "examples/common/program.h"
#include "examples/train/memory.h"
#include "examples/train/outputs.h"

#include <stdlib.h>

bool run_start_loader(train_run *run) {
    const dataset *data = &run->task.train;
    const training_options *given = &run->options->training;
    const dp_loader_options options = {
        .size = sizeof options,
        .batch_rows = given->batch < data->rows ? given->batch : data->rows,
        .seed = (uint64_t)given->seed,
        .in_order = given->no_shuffle,
        .part = dp_cluster_rank(run->team.cluster),
        .part_count = dp_cluster_process_count(run->team.cluster),
        .residence = data->features ? DP_RESIDENCE_DEVICE_IF_FITS : DP_RESIDENCE_HOST,
    };
    if (!data->features && !run->batch_features) {
        run->batch_features = allocate(options.batch_rows * data->columns, sizeof(float));
    }
    return (data->features || run->batch_features) &&
           create_loader(run->model.parallel, data, run->task.meaning.regression ? DP_F32 : DP_I32,
                         &options, &run->loader);
}

/* Mistakes in the options are looked for first, since the read may be long. */
static bool read_data(train_run *run) {
    dp_device_list devices;
    return succeeded(dp_resolve_devices(run->options->training.devices, &devices)) &&
           (!team_leads(&run->team) || outputs_are_safe(run->options)) &&
           load_problem_within(run->options, memory_limit() / 2, &run->task);
}

bool run_start(train_run *run) {
    const train_options *options = run->options;
    const process_team *team = &run->team;
    return team_join(options->training.cluster, timeout_in_ms(&options->training), &run->team) &&
           team_all_succeeded(team, read_data(run)) &&
           team_has_same_data(team, run->task.checksum) &&
           model_for_training(options, &run->task.meaning, team->cluster, &run->model) &&
           team_all_succeeded(team, run_start_loader(run));
}

void run_free(train_run *run) {
    dp_loader_destroy(run->loader);
    training_destroy(&run->model);
    problem_free(&run->task);
    free(run->batch_features);
    team_leave(&run->team);
}

void run_record_epoch(train_run *run, epoch_result result) {
    result.epoch = ++run->epochs_done;
    history_add(&run->history, result, run->task.meaning.regression);
    run->loss_sum = 0;
}

const epoch_result *last_result(const train_run *run) {
    return &run->history.points[run->history.count - 1];
}
