/* Everything that a training run holds. */
#ifndef EXAMPLES_TRAIN_RUN_H
#define EXAMPLES_TRAIN_RUN_H

#include "examples/train/model.h"
#include "examples/train/problem.h"
#include "examples/train/team.h"

typedef struct epoch_result {
    double loss;       /* the mean over the epoch's rows, in the target's own units */
    double test_score; /* accuracy, or a regression's root mean squared error; NaN with no test */
} epoch_result;

typedef struct train_run {
    const train_options *options;
    process_team team;
    problem task;
    training model;
    dp_loader *loader;

    int64_t epochs_done;
    epoch_result *history;
    double loss_sum;     /* over the rows that the present epoch has trained on */
    int64_t steps_taken; /* by this process */
} train_run;

/* Joins the team, reads the data and sets up the model. Call run_free also after a failure. */
bool run_start(const train_options *options, train_run *run);
void run_free(train_run *run);

bool run_record_epoch(train_run *run, epoch_result result);

#endif
