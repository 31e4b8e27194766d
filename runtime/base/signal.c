#include "runtime/base/signal.h"

#include <limits.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

void dp_signal_raise(dp_signal *signal) {
    atomic_fetch_add(&signal->count, 1);
    if (dp_signal_has_sleepers(signal)) {
        syscall(SYS_futex, &signal->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

bool dp_signal_wait(dp_signal *signal, uint32_t seen, dp_time spin, dp_time deadline) {
    dp_time start = dp_now();
    for (dp_time now = start; dp_signal_count(signal) == seen; now = dp_now()) {
        if (now >= deadline) {
            return false;
        }
        if (now - start < spin) {
            dp_spin_pause();
            continue;
        }
        struct timespec left = dp_timespec(deadline - now);
        atomic_fetch_add(&signal->sleepers, 1);
        syscall(SYS_futex, &signal->count, FUTEX_WAIT_PRIVATE, seen,
                deadline == DP_NEVER ? NULL : &left, NULL, 0);
        atomic_fetch_sub(&signal->sleepers, 1);
    }
    return true;
}

void dp_lock_acquire(dp_lock *lock) {
    uint32_t ticket = atomic_fetch_add(&lock->next_ticket, 1);
    for (uint32_t serving = dp_signal_count(&lock->serving); serving != ticket;
         serving = dp_signal_count(&lock->serving)) {
        dp_signal_wait(&lock->serving, serving, 0, DP_NEVER);
    }
}

void dp_lock_release(dp_lock *lock) {
    dp_signal_raise(&lock->serving);
}
