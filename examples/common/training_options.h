/* The options that dpar-train and dpar-lm share, and the library's options that they become. */
#ifndef EXAMPLES_COMMON_TRAINING_OPTIONS_H
#define EXAMPLES_COMMON_TRAINING_OPTIONS_H

#include "examples/common/flags.h"

#include <dpar/dpar.h>

typedef struct training_options {
    /* What is learnt. A saved run keeps these. */
    int64_t batch;
    int64_t accumulate;
    int64_t warmup;
    int64_t seed;
    double learning_rate;
    double weight_decay;
    double clip;
    int schedule;  /* a schedule_kind */
    int precision; /* a dp_precision */
    bool no_shuffle;
    bool bf16_gradients;
    bool bf16_weights;

    /* Where it is learnt. */
    const char *devices;
    double timeout; /* in seconds */
    bool cluster;
    bool recover;
    bool sharded;
} training_options;

training_options default_training_options(int64_t batch);

/* The lines of help that depend on the program. */
typedef struct learning_help {
    const char *accumulate;
    const char *learning_rate;
    const char *schedule;
} learning_help;

void add_learning_flags(flag_table *table, training_options *options, learning_help help);
void add_device_flags(flag_table *table, training_options *options);

/* Exits if the options contradict each other. */
void check_training_options(const training_options *options);

/* `cluster` may be NULL. */
dp_parallel_options parallel_options_for(const training_options *options, dp_cluster *cluster);
dp_optimizer_options optimizer_options_for(const training_options *options);
dp_trainer_options trainer_options_for(const training_options *options, dp_loss_kind loss);
int64_t timeout_in_ms(const training_options *options);

/* `update` counts from 0. */
bool set_scheduled_rate(const training_options *options, dp_optimizer *optimizer, int64_t update,
                        double updates_in_all);

#endif
