/* The arenas that hold something for only some parameters: gradients, moments and averages. These
 * functions need a drained replica, and leave graphs that use such an arena out of date. */
#ifndef DP_REPLICA_STATE_H
#define DP_REPLICA_STATE_H

#include "runtime/replica/replica.h"

/* Gives a new optimizer zeroed counts and empty arenas, or with NULL only releases those. */
dp_status dp_replica_set_optimizer(dp_replica *replica, const dp_update_policy *policy,
                                   dp_sharding sharding);

/* These make room for the parameters that `held` marks, and for no others. Those that stay keep
 * their values; new ones get zeros, or as averages their weights. After a failure each arena is
 * whole, with either its old map or its new one. */
dp_status dp_replica_hold_state(dp_replica *replica, const bool *held);
/* Without `keeps` the values are dropped, and the memory is left for a plan to reserve. */
dp_status dp_replica_hold_gradients(dp_replica *replica, const bool *held, bool keeps);

/* Sharded moments change owners when their map changes, so dp_replica_hold_state leaves them alone.
 * The first of these makes zeroed ones beside them, and the second puts those in their place, or
 * drops them. */
dp_status dp_replica_prepare_shards(dp_replica *replica, const bool *held);
void dp_replica_settle_shards(dp_replica *replica, bool replaces);

#endif
