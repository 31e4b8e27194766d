/* The first fatal error among threads that work together, and the deadline that ends their waits.
 */
#ifndef DP_BASE_ALARM_H
#define DP_BASE_ALARM_H

#include "runtime/base/error.h"
#include "runtime/base/signal.h"

#include <dpar/device.h>

/* Starts as zeros. Once raised, it stays raised. */
typedef struct dp_alarm {
    dp_lock lock;
    atomic_bool raised;
    dp_error error;
    _Atomic int32_t *flags[DP_MAX_DEVICES];
} dp_alarm;

/* Keeps this thread's message if it is the first. Every attached flag is set on return. */
void dp_alarm_raise(dp_alarm *alarm, dp_status status);

static inline bool dp_alarm_raised(const dp_alarm *alarm) {
    return atomic_load(&alarm->raised);
}

/* DP_OK, or else the failure that raised it. */
static inline dp_status dp_alarm_check(const dp_alarm *alarm) {
    return dp_alarm_raised(alarm) ? dp_error_raise(&alarm->error) : DP_OK;
}

/* Attaches a flag that a device can read, or detaches it with NULL. */
void dp_alarm_attach(dp_alarm *alarm, int32_t index, _Atomic int32_t *flag);

/* What ends a wait early. */
typedef struct dp_deadline {
    dp_time due;
    dp_time timeout;                   /* for the message */
    dp_time spin;                      /* how long to spin before sleeping */
    const dp_alarm *alarm;             /* may be NULL */
    dp_status (*check)(void *context); /* may be NULL */
    void *context;
} dp_deadline;

static inline void dp_deadline_restart(dp_deadline *deadline, dp_time timeout) {
    deadline->timeout = timeout;
    deadline->due = dp_now() + timeout;
}

/* DP_OK if the wait may go on. `what` completes "timed out waiting for ...". */
dp_status dp_deadline_check(const dp_deadline *deadline, const char *what);

/* Calls `poll` until it sets `done`, fails, or the deadline ends the wait. */
typedef dp_status (*dp_poll)(void *subject, bool *done);
dp_status dp_poll_until(const dp_deadline *deadline, const char *what, dp_poll poll, void *subject);

#endif
