/* One pass over the training rows, and the test that follows it. */
#ifndef EXAMPLES_TRAIN_EPOCH_H
#define EXAMPLES_TRAIN_EPOCH_H

#include "examples/train/run.h"

typedef struct pass_result {
    bool ended_epoch;
    bool interrupted; /* in any process */
    double samples_per_second;
} pass_result;

/* Trains on the rest of the present epoch, and adds to the run's loss_sum. */
bool train_epoch(train_run *run, pass_result *pass);

/* After a pass that ended its epoch. */
bool judge_epoch(const train_run *run, epoch_result *result);

/* The loss on a few training rows from all over the file; NaN if an output is not finite. */
bool probe_loss(const train_run *run, double *loss);

#endif
