/* A lock for sections of a few dozen instructions, where sleeping would cost far more than the
 * wait. It starts as zeros. */
#ifndef DP_POOL_SPINLOCK_H
#define DP_POOL_SPINLOCK_H

#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct dp_spinlock {
    atomic_bool taken;
} dp_spinlock;

static inline void dp_spinlock_acquire(dp_spinlock *lock) {
    enum { SPINS = 256 };
    for (int tries = 0; atomic_load_explicit(&lock->taken, memory_order_relaxed) ||
                        atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);) {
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

static inline void dp_spinlock_release(dp_spinlock *lock) {
    atomic_store_explicit(&lock->taken, false, memory_order_release);
}

#endif
