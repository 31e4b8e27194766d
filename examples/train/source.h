/* Where the trainer's rows come from. After a failure the caller still frees the problem. */
#ifndef EXAMPLES_TRAIN_SOURCE_H
#define EXAMPLES_TRAIN_SOURCE_H

#include "examples/train/dataset.h"
#include "examples/train/options.h"

/* Picks one of the sources below. */
bool load_problem(const train_options *options, problem *task);

/* $DPAR_FASHION_MNIST, or where Debian installs it. */
const char *fashion_mnist_folder(void);

/* The four files of MNIST and its relatives. Unsigned bytes are scaled to lie from 0 to 1. */
bool read_idx_folder(const char *folder, problem *task);

/* Ten classes that no linear model can tell apart; the same on every run. */
bool generate_problem(problem *task);

#endif
