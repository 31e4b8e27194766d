/* The trainer's command line. */
#ifndef EXAMPLES_TRAIN_OPTIONS_H
#define EXAMPLES_TRAIN_OPTIONS_H

#include "examples/common/flags.h"

typedef struct train_options {
    const char *data; /* NULL: the default data */
    const char *devices;
    flag_list hidden;
    int64_t batch;
    int64_t epochs;
    int64_t accumulate;
    int64_t seed;
    int optimizer; /* a dp_optimizer_kind */
    int precision; /* a dp_precision */
    double learning_rate;
    double momentum;
    double weight_decay;
    double clip;
    double dropout;
    bool no_shuffle;
    bool json;
} train_options;

/* Exits after --help or a mistake. */
train_options parse_train_options(int argc, char **argv);

#endif
