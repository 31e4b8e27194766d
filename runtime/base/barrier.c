#include "runtime/base/barrier.h"

#include "runtime/base/memory.h"

enum { BROKEN = 1, ARRIVAL = 2 };

static const char *const awaited = "the other replicas";

/* Whoever broke the barrier is about to raise the alarm, and has the better message. */
static dp_status await_cause(const dp_deadline *deadline) {
    const struct timespec nap = dp_timespec(DP_MILLISECOND);
    for (;;) {
        DP_TRY(dp_deadline_check(deadline, awaited));
        nanosleep(&nap, NULL);
    }
}

dp_status dp_barrier_wait(dp_barrier *barrier, const dp_deadline *deadline) {
    uint64_t state = atomic_load(&barrier->state);
    do {
        if (state & BROKEN) {
            return await_cause(deadline);
        }
    } while (!atomic_compare_exchange_weak(&barrier->state, &state, state + ARRIVAL));

    uint64_t per_round = (uint64_t)barrier->parties * ARRIVAL;
    uint64_t complete = (state / per_round + 1) * per_round;
    if (state + ARRIVAL == complete) {
        dp_signal_raise(&barrier->changed);
        return DP_OK;
    }
    for (dp_time spin = deadline->spin;; spin = 0) {
        uint32_t seen = dp_signal_count(&barrier->changed);
        if (atomic_load(&barrier->state) >= complete) {
            return DP_OK;
        }
        dp_time next_look = dp_min(dp_now() + 10 * DP_MILLISECOND, deadline->due);
        if (dp_signal_wait(&barrier->changed, seen, spin, next_look)) {
            continue;
        }
        dp_status status = dp_deadline_check(deadline, awaited);
        if (status != DP_OK) {
            return atomic_fetch_or(&barrier->state, BROKEN) >= complete ? DP_OK : status;
        }
    }
}
