/* A counter that threads wait on, and the fair lock built from it. Both start as zeros. */
#ifndef DP_BASE_SIGNAL_H
#define DP_BASE_SIGNAL_H

#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct dp_signal {
    _Atomic uint32_t count;
    _Atomic uint32_t sleepers;
} dp_signal;

static inline uint32_t dp_signal_count(const dp_signal *signal) {
    return atomic_load(&signal->count);
}

static inline bool dp_signal_has_sleepers(const dp_signal *signal) {
    return atomic_load(&signal->sleepers) > 0;
}

/* Adds one to the count and wakes every waiter. */
void dp_signal_raise(dp_signal *signal);

/* Waits until the count is no longer `seen`; false if the deadline came first. It spins for `spin`
 * before it sleeps, because waking a thread costs more than a small step does. */
bool dp_signal_wait(dp_signal *signal, uint32_t seen, dp_time spin, dp_time deadline);

/* Threads get the lock in the order that they asked, so a training loop cannot starve a reader.
 * It has no deadline of its own: every wait of whoever holds it has one. */
typedef struct dp_lock {
    _Atomic uint32_t next_ticket;
    dp_signal serving;
} dp_lock;

void dp_lock_acquire(dp_lock *lock);
void dp_lock_release(dp_lock *lock);

#endif
