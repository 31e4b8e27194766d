#include "runtime/base/barrier.h"

#include "runtime/base/memory.h"

enum { BROKEN = 1, ARRIVAL = 2 };

static const char *const awaited = "the other replicas";

/* Whoever broke the barrier is about to raise the alarm, and has the better message. */
static dp_status await_cause(const dp_watch *watch) {
    const struct timespec nap = dp_timespec(DP_MILLISECOND);
    for (;;) {
        DP_TRY(dp_watch_check(watch, awaited));
        nanosleep(&nap, NULL);
    }
}

dp_status dp_barrier_wait(dp_barrier *barrier, const dp_watch *watch) {
    uint64_t state = atomic_load(&barrier->state);
    do {
        if (state & BROKEN) {
            return await_cause(watch);
        }
    } while (!atomic_compare_exchange_weak(&barrier->state, &state, state + ARRIVAL));

    uint64_t meeting = (uint64_t)barrier->parties * ARRIVAL;
    uint64_t complete = (state / meeting + 1) * meeting;
    if (state + ARRIVAL == complete) {
        dp_signal_raise(&barrier->changed);
        return DP_OK;
    }
    for (dp_time spin = watch->spin;; spin = 0) {
        uint32_t seen = dp_signal_count(&barrier->changed);
        if (atomic_load(&barrier->state) >= complete) {
            return DP_OK;
        }
        dp_time next_look = dp_min(dp_now() + 10 * DP_MILLISECOND, watch->deadline);
        if (dp_signal_wait(&barrier->changed, seen, spin, next_look)) {
            continue;
        }
        dp_status status = dp_watch_check(watch, awaited);
        if (status != DP_OK) {
            return atomic_fetch_or(&barrier->state, BROKEN) >= complete ? DP_OK : status;
        }
    }
}
