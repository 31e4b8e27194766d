/* Going on after a handle has failed: a new one, on the devices that remain, takes over the weights
 * and the optimizer's state. */
#ifndef DPAR_RESCUE_H
#define DPAR_RESCUE_H

#include <dpar/optimizer.h>

DP_BEGIN_DECLARATIONS

/* A host copy of an optimizer as its last update left it. It keeps the module alive, and no device.
 */
typedef struct dp_rescue dp_rescue;

/* Reads the state from a replica that is still sound, and gives the module that replica's weights.
 * Steps that came after the last update are dropped. The optimizer's handle need not have failed.
 * In a cluster this call is local.
 *
 * It fails if no replica holds the whole of one update, or if a part of a `sharded` optimizer is
 * lost or lies in another process. */
DP_API dp_status dp_rescue_create(dp_optimizer *optimizer, dp_rescue **rescue);
DP_API void dp_rescue_destroy(dp_rescue *rescue);

/* The handle's device list, with its shares, less each replica that broke, did not return or could
 * not be reached. It is "" if none remains. The rescue owns the text. */
DP_API const char *dp_rescue_devices(const dp_rescue *rescue);

/* As dp_optimizer_create, for a handle of the same module, once the old optimizer is destroyed. The
 * new one has the old one's options, learning rate, per-parameter settings, state and metrics, and
 * dropout goes on from its last update. So `updates` plus `skipped_updates` in dp_metrics tells
 * which batch comes next. Every process of a cluster calls it, and all get the state of rank 0.
 * The rescue stays the caller's, and may be destroyed on return. */
DP_API dp_status dp_optimizer_take_over(dp_parallel *parallel, const dp_rescue *rescue,
                                        dp_optimizer **optimizer);

DP_END_DECLARATIONS

#endif
