/* What the trainer prints. With --json, all but the epochs' lines goes to standard error. */
#ifndef EXAMPLES_TRAIN_REPORT_H
#define EXAMPLES_TRAIN_REPORT_H

#include "examples/train/run.h"

/* Names the data, the model, the devices and the collective. */
bool report_setup(const train_run *run);

/* The last one recorded. */
void report_epoch(const train_run *run, double samples_per_second);

#endif
