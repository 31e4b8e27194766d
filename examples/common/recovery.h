/* --recover: going on with the other devices when one has failed. */
#ifndef EXAMPLES_COMMON_RECOVERY_H
#define EXAMPLES_COMMON_RECOVERY_H

#include "examples/common/training.h"
#include "examples/common/training_options.h"

/* It starts as all zeros. */
typedef struct recovery_record {
    int64_t updates; /* that the last recovery went on from */
    int32_t futile;  /* recoveries since that update which left no device out */
} recovery_record;

/* After something has failed: whether that was the devices, and --recover is given. */
bool should_recover(const training_options *options, const training *handles);

/* Replaces the handles with ones on the devices that remain, and says so. They go on from the last
 * update, which `record` then names. Destroy any loader first, since it holds the old devices. */
bool recover_training(const training_options *options, dp_loss_kind loss, training *handles,
                      recovery_record *record);

/* With those that were skipped, so that it tells which batch comes next. */
bool count_updates(const training *handles, int64_t *updates);

#endif
