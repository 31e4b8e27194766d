/* Whole versions of a module's weights, for devices that must not wait for the module's lock.
 *
 * Whoever changed the weights takes a snapshot before it lets go of the lock. For a handle that is
 * one more kernel behind the update, on the handle's own device, so the host waits for nothing.
 * Readers get the newest snapshot whose copy has finished. */
#ifndef DP_POOL_SNAPSHOTS_H
#define DP_POOL_SNAPSHOTS_H

#include "runtime/pool/spinlock.h"
#include "runtime/replica/replica.h"

/* One for each step in flight, and the newest that has finished. */
#define DP_SNAPSHOTS_ON_A_DEVICE (DP_STEPS_IN_FLIGHT + 1)

typedef struct dp_snapshot {
    float *weights; /* laid out as a replica's arena */
    int32_t *done_flag;
    dp_device device;
    uint64_t version;
    bool from_host; /* it matches the module's host copies as of `version` */
    bool pending;
    bool void_if_held_back; /* it would then only repeat the version before it */
    int32_t readers;
} dp_snapshot;

/* Starts as zeros. */
typedef struct dp_snapshots {
    dp_follower follower;
    dp_module *module;
    dp_time timeout;
    bool held;
    bool averaged;  /* they are of the moving average; set before opening */
    uint64_t taken; /* the last snapshot's version */

    dp_spinlock lock; /* for what follows */
    dp_snapshot slots[DP_SNAPSHOTS_ON_A_DEVICE + 2];
    dp_snapshot *newest;
    dp_error failure; /* why `newest` is behind the module */
} dp_snapshots;

/* These need the module's lock. Closing needs the readers to have gone too. */
void dp_snapshots_open(dp_snapshots *snapshots, dp_module *module, dp_time timeout);
void dp_snapshots_close(dp_snapshots *snapshots);
void dp_snapshots_detach(dp_snapshots *snapshots);
/* Takes a snapshot if the last is old, and waits for it. */
dp_status dp_snapshots_refresh(dp_snapshots *snapshots, uint64_t *version);

/* Whether a replica that holds this version has nothing to load. */
bool dp_snapshots_is_current(dp_snapshots *snapshots, uint64_t version);

/* On a replica's thread: brings its weights up to date. `version` is that of those it holds. */
dp_status dp_snapshots_load(dp_snapshots *snapshots, dp_replica *replica, uint64_t *version);

#endif
