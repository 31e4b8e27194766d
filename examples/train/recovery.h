/* Puts a pass back at its last update, once other devices have taken over. */
#ifndef EXAMPLES_TRAIN_RECOVERY_H
#define EXAMPLES_TRAIN_RECOVERY_H

#include "examples/train/run.h"

/* Notes the loader's position and the count of updates, before a pass's first step. */
bool note_pass_start(train_run *run);

/* After something has failed. If that was the devices and --recover is given, it replaces the
 * handles and puts the loader behind the last update. True if the caller is to try again. */
bool recover(train_run *run);

#endif
