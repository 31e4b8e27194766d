#include "runtime/base/alarm.h"

#include "runtime/base/memory.h"

void dp_alarm_raise(dp_alarm *alarm, dp_status status) {
    dp_lock_acquire(&alarm->lock);
    if (!dp_alarm_raised(alarm)) {
        dp_error_keep(&alarm->error, status);
        for (size_t i = 0; i < DP_LENGTH(alarm->flags); i++) {
            if (alarm->flags[i] != NULL) {
                atomic_store(alarm->flags[i], 1);
            }
        }
        atomic_store(&alarm->raised, true);
    }
    dp_lock_release(&alarm->lock);
}

void dp_alarm_attach(dp_alarm *alarm, int32_t index, _Atomic int32_t *flag) {
    dp_lock_acquire(&alarm->lock);
    alarm->flags[index] = flag;
    dp_lock_release(&alarm->lock);
}

dp_status dp_deadline_check(const dp_deadline *deadline, const char *what) {
    if (deadline->alarm != NULL) {
        DP_TRY(dp_alarm_check(deadline->alarm));
    }
    if (deadline->check != NULL) {
        DP_TRY(deadline->check(deadline->context));
    }
    if (dp_now() >= deadline->due) {
        return DP_FAIL(DP_ERROR_TIMEOUT, "timed out at the deadline of %g s, waiting for %s",
                       (double)deadline->timeout / DP_SECOND, what);
    }
    return DP_OK;
}

dp_status dp_poll_until(const dp_deadline *deadline, const char *what, dp_poll poll,
                        void *subject) {
    dp_time start = dp_now();
    for (;;) {
        bool done = false;
        DP_TRY(poll(subject, &done));
        if (done) {
            return DP_OK;
        }
        DP_TRY(dp_deadline_check(deadline, what));
        dp_time waited = dp_now() - start;
        if (waited > deadline->spin) {
            /* Naps grow with the wait, so they add a small fraction to it. */
            struct timespec nap = dp_timespec(dp_min(waited / 64, DP_MILLISECOND));
            nanosleep(&nap, NULL);
        }
    }
}
