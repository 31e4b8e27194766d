/* Which parameters have room on the devices for a gradient, and for an optimizer's state. A frozen
 * one has neither, except for what it gained before it was frozen. */
#ifndef DP_PARALLEL_HOLDINGS_H
#define DP_PARALLEL_HOLDINGS_H

#include "runtime/parallel/weights.h"

/* Each array has an entry for each parameter. */
typedef struct dp_holdings {
    dp_weights *weights;
    dp_plan_cache *cache;
    dp_gradients *gradients;
    bool *has_history; /* its state may differ from a new optimizer's */
    bool *has_gradient;
    bool *has_state;
    bool gradients_fit; /* every replica's arena matches `has_gradient` */
    bool state_fits;
    bool padded;       /* the gradients' arena, for a sharded optimizer */
    bool half_written; /* the handle failed while the state was being replaced */
} dp_holdings;

/* Close them even if opening failed. */
dp_status dp_holdings_open(dp_holdings *holdings);
void dp_holdings_close(dp_holdings *holdings);

static inline bool dp_needs_state(const dp_holdings *holdings, int32_t parameter) {
    return !holdings->weights->module->parameters[parameter].frozen ||
           holdings->has_history[parameter];
}

/* These move the arenas if parameters have been frozen or thawed, and forget the plans that use
 * them. A failure loses nothing, and the next call tries again. */
dp_status dp_fit_gradients(dp_holdings *holdings);
dp_status dp_fit_state(dp_holdings *holdings); /* in a cluster, joint if it is sharded */

/* The same, and local, for state that is about to be overwritten. Success may drop its values. */
dp_status dp_make_room_for_state(dp_holdings *holdings);

/* Both, before a plan that updates is looked for. */
dp_status dp_fit_arenas(dp_holdings *holdings);

/* Notes which parameters an update that is about to be queued may change. */
void dp_note_update(dp_holdings *holdings);

/* For a new optimizer, whose arenas are empty. */
void dp_forget_history(dp_holdings *holdings);

#endif
