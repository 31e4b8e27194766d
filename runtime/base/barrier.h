/* A barrier for threads. In each round either all of them pass or none does, and after a
 * failed round every later one fails. */
#ifndef DP_BASE_BARRIER_H
#define DP_BASE_BARRIER_H

#include "runtime/base/alarm.h"

/* Starts as zeros, but for `parties`. */
typedef struct dp_barrier {
    int32_t parties;
    _Atomic uint64_t state; /* twice the arrivals so far, plus one once it is broken */
    dp_signal changed;
} dp_barrier;

dp_status dp_barrier_wait(dp_barrier *barrier, const dp_deadline *deadline);

#endif
