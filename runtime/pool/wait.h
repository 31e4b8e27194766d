/* How the pool's callers and workers wait for each other. */
#ifndef DP_POOL_WAIT_H
#define DP_POOL_WAIT_H

#include "runtime/base/signal.h"

/* Waits for a signal: for `awake` without sleeping, and then asleep. */
bool dp_await_signal(dp_signal *signal, uint32_t seen, dp_time awake, dp_time deadline);

#endif
