/* Everything that a training run holds. */
#ifndef EXAMPLES_TRAIN_RUN_H
#define EXAMPLES_TRAIN_RUN_H

#include "examples/common/recovery.h"
#include "examples/train/history.h"
#include "examples/train/model.h"
#include "examples/train/problem.h"
#include "examples/train/team.h"

/* Where the last pass began. */
typedef struct pass_start {
    int64_t updates;
    int64_t epoch;
    int64_t row;
} pass_start;

typedef struct train_run {
    const train_options *options;
    process_team team;
    problem task;
    training model;
    dp_loader *loader;
    float *batch_features; /* only if the features stay in their file */

    int64_t epochs_done;
    run_history history;
    double loss_sum;     /* over the rows that the present epoch has trained on */
    int64_t steps_taken; /* by this process */
    pass_start pass;
    recovery_record recovery;
} train_run;

/* Joins the team, reads the data and sets up the model. `run` starts as all zeros, but for its
 * options and any saved schema. Call run_free also after a failure. */
bool run_start(train_run *run);
void run_free(train_run *run);

/* Part of run_start; again after the handles have been replaced. */
bool run_start_loader(train_run *run);

/* The first gives the result its epoch's number. The second needs an epoch to have ended. */
void run_record_epoch(train_run *run, epoch_result result);
const epoch_result *last_result(const train_run *run);

#endif
