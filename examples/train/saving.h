/* Decides whether a pass's model replaces the saved one: not if it has diverged, and with
 * --keep-best, only if it tests better. */
#ifndef EXAMPLES_TRAIN_SAVING_H
#define EXAMPLES_TRAIN_SAVING_H

#include "examples/train/epoch.h"

/* Losses here are those of scaled targets. */
typedef struct save_state {
    double untrained_loss; /* of guessing, or of the first weights if that is larger */
    double sound_loss;     /* the probe's last before it diverged */
    bool spiking;          /* the last pass's loss was huge */
    bool diverged;
    bool protects_file; /* it holds a model that has not */
    bool written;       /* by this run, once save_if_due has been called */
    bool due;

    int64_t epoch; /* of what was written, and its test score or NaN */
    double score;
} save_state;

/* These two are for the leader of a run with --save, and may make a save due. The first comes once
 * the model has its first weights. */
bool saving_start(const train_run *run, save_state *state);

/* `loss` is the pass's mean, and `probed` is probe_loss's. */
void saving_judge_pass(const train_run *run, const pass_result *pass, double loss, double probed,
                       save_state *state);

/* Every process makes this call, also when it has failed. */
bool save_if_due(const train_run *run, save_state *state);

/* Says what the file holds, unless that is simply the last epoch. False if the run has ended with a
 * model that was not fit to save. */
bool saving_finish(const train_run *run, bool interrupted, const save_state *state);

#endif
