#include "runtime/pool/wait.h"

#include "runtime/base/memory.h"

#include <sched.h>

/* A small batch is done within the first. Until the second a waiter offers its core to others,
 * since callers may outnumber the cores and one of them may be in a worker's way. */
#define SPIN (25 * DP_MICROSECOND)

bool dp_await_signal(dp_signal *signal, uint32_t seen, dp_time awake, dp_time deadline) {
    dp_time start = dp_now();
    dp_time sleep_at = dp_min(deadline, start + awake);
    for (dp_time now = start; now < sleep_at && dp_signal_count(signal) == seen; now = dp_now()) {
        if (now - start < SPIN) {
            dp_spin_pause();
        } else {
            sched_yield();
        }
    }
    return dp_signal_count(signal) != seen || dp_signal_wait(signal, seen, 0, deadline);
}
