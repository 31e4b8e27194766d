#include "examples/train/epoch.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/train/interrupt.h"
#include "examples/train/progress.h"
#include "examples/train/recovery.h"

#include <inttypes.h>
#include <math.h>

/* A trace starts over after so many updates, which have planned and warmed up. */
#define UPDATES_BEFORE_TRACE 3

#define PROBE_ROWS 256

/* The rate follows from the loader's position, so a resumed run needs no count of its own. */
static bool set_rate(const train_run *run, const dp_loader_info *position) {
    const training_options *options = &run->options->training;
    int64_t updates_in_epoch = (position->batches + options->accumulate - 1) / options->accumulate;
    int64_t update =
        position->epoch * updates_in_epoch + position->row / options->batch / options->accumulate;
    return set_scheduled_rate(options, run->model.optimizer, update,
                              (double)run->options->epochs * (double)updates_in_epoch);
}

static bool mind_trace(const train_run *run) {
    int64_t warm = UPDATES_BEFORE_TRACE * run->options->training.accumulate;
    bool starts = run->options->trace && team_leads(&run->team) &&
                  (run->steps_taken == 0 || run->steps_taken == warm);
    return !starts || succeeded(dp_trace_start(run->model.parallel, NULL));
}

/* A run can stop only at an update, where no gradients are left over. */
static bool look_for_interrupt(train_run *run, int64_t steps, pass_result *pass) {
    bool updates = pass->ended_epoch || steps % run->options->training.accumulate == 0;
    if (!updates || !(team_vote_is_due(&run->team) || pass->ended_epoch)) {
        return true;
    }
    return (!run->team.cluster || succeeded(dp_synchronize(run->model.parallel))) &&
           team_vote_on_interrupt(&run->team, &pass->interrupted);
}

/* For features that stay in their file, the loader brings only the targets and the rows' numbers.
 */
static bool train_on(const train_run *run, const dp_batch *batch) {
    const dataset *data = &run->task.train;
    if (data->features) {
        return succeeded(dp_train_step(run->model.trainer, &batch->tensors[0], &batch->tensors[1]));
    }
    dp_tensor *features = NULL;
    bool trained = dataset_gather(data, batch->indices, batch->rows, run->batch_features) &&
                   succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(batch->rows, data->columns),
                                            run->batch_features, &features)) &&
                   succeeded(dp_train_step(run->model.trainer, &features, &batch->tensors[0]));
    dp_tensor_destroy(features);
    return trained;
}

static bool take_steps(train_run *run, progress_bar *bar, pass_result *pass) {
    dp_loader_info position = DP_SIZED(dp_loader_info);
    dp_batch batch = DP_SIZED(dp_batch);
    for (int64_t steps = 1;; steps++) {
        if (run->team.cluster) {
            note_others_alive();
        }
        if (!succeeded(dp_get_loader_info(run->loader, &position)) || !set_rate(run, &position) ||
            !mind_trace(run) || !succeeded(dp_loader_next(run->loader, &batch)) ||
            !train_on(run, &batch)) {
            return false;
        }
        run->steps_taken++;
        pass->ended_epoch = batch.ends_epoch;
        progress_show(bar, (double)(position.row + batch.total_rows) / (double)position.rows);
        if (!look_for_interrupt(run, steps, pass)) {
            return false;
        }
        if (pass->ended_epoch || pass->interrupted) {
            return succeeded(dp_trainer_flush(run->model.trainer));
        }
    }
}

/* After a recovery, the pass may turn out to have had all its updates. */
static bool finish_pass(train_run *run, progress_bar *bar, pass_result *pass, dp_metrics *metrics) {
    dp_loader_info position = DP_SIZED(dp_loader_info);
    if (!succeeded(dp_get_loader_info(run->loader, &position))) {
        return false;
    }
    pass->ended_epoch = position.epoch > run->pass.epoch;
    return (pass->ended_epoch || take_steps(run, bar, pass)) &&
           succeeded(dp_get_metrics(run->model.optimizer, metrics));
}

static int64_t rows_in_pass(const train_run *run) {
    dp_loader_info position = DP_SIZED(dp_loader_info);
    if (dp_get_loader_info(run->loader, &position) != DP_OK) {
        return 0;
    }
    return (position.epoch > run->pass.epoch ? position.rows : position.row) - run->pass.row;
}

bool train_epoch(train_run *run, pass_result *pass) {
    double start = seconds_now();
    progress_bar bar =
        progress_start(team_leads(&run->team), "epoch", run->epochs_done + 1, run->options->epochs);
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool trained = note_pass_start(run) && succeeded(dp_reset_mean_loss(run->model.optimizer));
    while (trained && !finish_pass(run, &bar, pass, &metrics)) {
        progress_erase(&bar);
        trained = recover(run);
    }
    progress_erase(&bar);
    int64_t rows = rows_in_pass(run);
    run->loss_sum += metrics.mean_loss * (double)rows;
    pass->samples_per_second = (double)rows / (seconds_now() - start);
    return trained;
}

typedef struct tally {
    const problem *task;
    double sum;             /* of right answers, or of squared errors */
    int64_t first_overflow; /* the first row, from 1, whose outputs are not finite; or 0 */
} tally;

static void count_row(int64_t row, const float *outputs, int64_t width, void *user) {
    tally *count = user;
    target wanted = count->task->test.targets[row];
    bool finite = all_finite(outputs, width);
    if (!finite && count->first_overflow == 0) {
        count->first_overflow = row + 1;
    }
    if (count->task->meaning.regression) {
        count->sum += pow((double)outputs[0] - wanted.value, 2);
    } else {
        count->sum += finite && largest_output(outputs, width) == wanted.label;
    }
}

bool judge_epoch(const train_run *run, epoch_result *result) {
    const problem *task = &run->task;
    double unit = task->meaning.target.deviation;
    tally count = {.task = task};
    bool tested =
        model_apply(&run->model, &task->test, 1, run->options->training.batch, count_row, &count);
    if (count.first_overflow > 0 && isfinite(run->loss_sum)) {
        complain("test row %" PRId64 " overflows fp32 inside the model, so it counts as wrong",
                 count.first_overflow);
    }
    double mean = task->test.rows > 0 ? count.sum / (double)task->test.rows : NAN;
    result->test_score = task->meaning.regression ? unit * sqrt(mean) : mean;
    result->loss = unit * unit * run->loss_sum / (double)task->train.rows;
    return tested;
}

typedef struct loss_tally {
    const problem *task;
    double sum;
    int64_t rows;
} loss_tally;

static void add_loss(int64_t row, const float *outputs, int64_t width, void *user) {
    loss_tally *losses = user;
    target wanted = losses->task->train.targets[row];
    losses->rows++;
    if (!all_finite(outputs, width)) {
        losses->sum = NAN;
    } else if (losses->task->meaning.regression) {
        losses->sum += pow((double)outputs[0] - wanted.value, 2);
    } else {
        int64_t best = largest_output(outputs, width);
        losses->sum += (double)outputs[best] - outputs[wanted.label] -
                       log(probability_of_largest(outputs, width, best));
    }
}

bool probe_loss(const train_run *run, double *loss) {
    const dataset *data = &run->task.train;
    loss_tally losses = {.task = &run->task};
    int64_t stride = (data->rows + PROBE_ROWS - 1) / PROBE_ROWS;
    bool probed =
        model_apply(&run->model, data, stride, run->options->training.batch, add_loss, &losses);
    *loss = losses.sum / (double)losses.rows;
    return probed;
}
