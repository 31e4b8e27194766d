/* What the processes of a cluster agree on before a plan runs; see agreement.h. */
#ifndef DP_PARALLEL_STEP_AGREEMENT_H
#define DP_PARALLEL_STEP_AGREEMENT_H

#include "runtime/parallel/handle.h"

/* A call's first exchange. It places this process's rows in the batch, tells of faults, and makes
 * the weights equal again if some process has set its own. */
dp_status dp_agree_on_batch(dp_parallel *parallel);

/* The same after a call's last entry, refusing a batch that is empty in every process. */
dp_status dp_place_batch(dp_parallel *parallel);

/* In place of that, a training step may guess that all processes have the rows of the last one, and
 * go on. A failure that leaves an exchange owed may then be the guess's, so the step must start
 * again from dp_place_batch. Returns whether it guesses. */
bool dp_guess_batch(dp_parallel *parallel);

/* The last exchange before a plan runs. */
dp_status dp_agree_on_run(dp_parallel *parallel, const dp_cached_plan *plan,
                          const dp_control *control);

#endif
