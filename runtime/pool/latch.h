/* A lock for sections of a few dozen instructions, where sleeping would cost far more than the
 * wait. It starts as zeros. */
#ifndef DP_POOL_LATCH_H
#define DP_POOL_LATCH_H

#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct dp_latch {
    atomic_bool taken;
} dp_latch;

static inline void dp_latch_acquire(dp_latch *latch) {
    enum { SPINS = 256 };
    for (int tries = 0; atomic_load_explicit(&latch->taken, memory_order_relaxed) ||
                        atomic_exchange_explicit(&latch->taken, true, memory_order_acquire);) {
        if (tries < SPINS) {
            tries++;
            dp_spin_pause();
        } else {
            /* The holder has lost its core, perhaps to this thread. */
            struct timespec nap = dp_timespec(DP_MICROSECOND);
            nanosleep(&nap, NULL);
        }
    }
}

static inline void dp_latch_release(dp_latch *latch) {
    atomic_store_explicit(&latch->taken, false, memory_order_release);
}

#endif
