/* Keeping the module's weights and the replicas' in step, in both directions. */
#ifndef DP_PARALLEL_WEIGHTS_H
#define DP_PARALLEL_WEIGHTS_H

#include "runtime/parallel/sync.h"

typedef struct dp_weights {
    dp_module *module;
    dp_workers *workers;
    dp_sync *sync;
    dp_agreement *agreement;
    uint64_t version; /* that the replicas hold */
    bool salvaged;    /* the module has that version from one of them, after a failure */
    bool in_parts;    /* each replica made a part of the last update, for all */
} dp_weights;

/* Gives the replicas the module's newest weights, if they lack them. */
dp_status dp_replicate_weights(dp_weights *weights);

/* Notes that queued work changes the weights, which makes these replicas the module's holder.
 * `gated` says that it does so only if the gate opens. */
void dp_note_weights_changed(dp_weights *weights, bool gated);

/* Makes these replicas the module's averager. */
void dp_offer_average(dp_weights *weights);

/* Gives every replica in the cluster the weights of `process`. All processes call it together. */
dp_status dp_adopt_weights(dp_weights *weights, int32_t process);

/* After a failure: whether one of the replica's workers is at fault or has yet to return. */
bool dp_replica_is_suspect(const dp_workers *workers, int32_t replica);

/* Makes sure that, if the module is to have a failed handle's weights, it has this replica's. */
dp_status dp_salvage_from(dp_weights *weights, int32_t replica);

/* Before the replicas close: writes their weights back, if the module has no others as new. */
void dp_hand_back_weights(dp_weights *weights);

#endif
