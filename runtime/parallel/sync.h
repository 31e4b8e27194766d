/* Waiting for queued steps, and reporting the faults that devices found in them. */
#ifndef DP_PARALLEL_SYNC_H
#define DP_PARALLEL_SYNC_H

#include "runtime/parallel/agreement.h"
#include "runtime/parallel/cache.h"
#include "runtime/parallel/gradient_state.h"

typedef struct dp_sync {
    dp_workers *workers;
    bool unchecked; /* the progress in the pinned states is behind the queued work */

    /* What a fault spoils, and who must hear of it. */
    dp_gradients *gradients;
    dp_pending_forward *pending;
    dp_agreement *agreement;
} dp_sync;

/* Drains, and reports and clears a fault that a device found. */
dp_status dp_sync_and_report(dp_sync *sync);

/* The same, once the pinned states are current. A callback's fault is reported as `callback` says,
 * or as DP_OK if that is NULL. */
dp_status dp_report_faults(dp_sync *sync, const dp_error *callback);

/* After a run that ended in DP_ERROR_CALLBACK. An earlier step's fault is reported in its place. */
dp_status dp_recover_from_callback(dp_sync *sync);

#endif
