/* What checkpoints need of a loader. */
#ifndef DP_IO_LOADER_H
#define DP_IO_LOADER_H

#include "runtime/io/feeder.h"

#include <dpar/loader.h>

struct dp_loader {
    uint32_t generation;
    dp_lock lock;         /* taken after a module's, never before */
    dp_position position; /* of the next batch; it has passed dp_accept_position */
    dp_feeder feeder;
};

/* Takes the lock, unless the loader is NULL or was made before a fork. */
dp_status dp_loader_enter(dp_loader *loader);

/* Releases the lock and passes `status` on. */
dp_status dp_loader_leave(dp_loader *loader, dp_status status);

#endif
