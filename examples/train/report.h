/* What the trainer prints. With --json, all but the epochs' lines goes to standard error. */
#ifndef EXAMPLES_TRAIN_REPORT_H
#define EXAMPLES_TRAIN_REPORT_H

#include "examples/train/epoch.h"

/* Names the data, the model, the devices and the collective. */
bool report_setup(const train_options *options, const problem *task, const training *model);

void report_epoch(const train_options *options, const epoch_result *result);

#endif
