#include "examples/train/run.h"

#include "examples/common/program.h"
#include "examples/train/outputs.h"

#include <stdlib.h>

static bool start_loader(train_run *run) {
    const dataset *data = &run->task.train;
    const dp_loader_options options = {
        .size = sizeof options,
        .batch_rows = run->options->batch < data->rows ? run->options->batch : data->rows,
        .seed = (uint64_t)run->options->seed,
        .in_order = run->options->no_shuffle,
        .part = dp_cluster_rank(run->team.cluster),
        .part_count = dp_cluster_process_count(run->team.cluster),
        .residence = DP_RESIDENCE_DEVICE_IF_FITS,
    };
    return create_loader(run->model.parallel, data, run->task.meaning.regression ? DP_F32 : DP_I32,
                         &options, &run->loader);
}

/* Mistakes in the options are looked for first, since the read may be long. */
static bool read_data(train_run *run) {
    dp_device_list devices;
    return succeeded(dp_resolve_devices(run->options->devices, &devices)) &&
           (!team_leads(&run->team) || outputs_are_safe(run->options)) &&
           load_problem(run->options, &run->task);
}

bool run_start(const train_options *options, train_run *run) {
    *run = (train_run){.options = options};
    const process_team *team = &run->team;
    return team_join(options->cluster, &run->team) && team_all_succeeded(team, read_data(run)) &&
           team_has_same_data(team, run->task.checksum) &&
           model_for_training(options, &run->task.meaning, team->cluster, &run->model) &&
           team_all_succeeded(team, start_loader(run));
}

void run_free(train_run *run) {
    dp_loader_destroy(run->loader);
    training_destroy(&run->model);
    problem_free(&run->task);
    free(run->history);
    team_leave(&run->team);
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
