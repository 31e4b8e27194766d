/* A run of dpar-lm: its model, its data, and how far it has come. */
#ifndef EXAMPLES_LM_RUN_H
#define EXAMPLES_LM_RUN_H

#include "examples/common/recovery.h"
#include "examples/common/transformer.h"
#include "examples/lm/corpus.h"
#include "examples/train/team.h"

typedef struct lm_run {
    lm_options options;
    process_team team;
    json_t *config;
    transformer model;
    training handles;
    corpus data;
    int32_t *inputs; /* these two have room for a step's rows */
    int32_t *targets;
    int64_t steps_done;
    int64_t rows_done;
    recovery_record recovery;

    /* Of a resumed run. */
    dp_checkpoint *state;
    json_t *notes;
} lm_run;

/* The folder that the model comes from, or NULL. */
static inline const char *source_folder(const lm_options *options) {
    return options->resume ? options->resume : options->model;
}

/* These set up a run that has its options, and any saved state. The first needs no other process.
 * Call run_close also after a failure. */
bool run_read(lm_run *run);
bool run_start_devices(lm_run *run);
void run_close(lm_run *run);

/* After something has failed. If that was the devices and --recover is given, it replaces the
 * handles. True if the caller is to try again. */
bool run_recover(lm_run *run);

#endif
