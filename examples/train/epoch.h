/* One pass over the training rows, and the test that follows it. */
#ifndef EXAMPLES_TRAIN_EPOCH_H
#define EXAMPLES_TRAIN_EPOCH_H

#include "examples/common/training.h"
#include "examples/train/dataset.h"
#include "examples/train/options.h"

typedef struct epoch_result {
    int64_t epoch; /* the first is 1 */
    double loss;   /* the mean over the epoch's rows */
    double test_accuracy;
    double samples_per_second; /* of the training alone */
} epoch_result;

bool run_epoch(const train_options *options, const problem *task, const training *model,
               int64_t epoch, epoch_result *result);

#endif
