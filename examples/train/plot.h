/* Draws a run's curves as SVG. */
#ifndef EXAMPLES_TRAIN_PLOT_H
#define EXAMPLES_TRAIN_PLOT_H

#include "examples/train/run.h"

bool write_plot(const train_run *run, const char *path);

#endif
