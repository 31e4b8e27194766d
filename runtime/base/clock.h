/* Time, in nanoseconds on the monotonic clock. */
#ifndef DP_BASE_CLOCK_H
#define DP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

typedef int64_t dp_time;

#define DP_MICROSECOND INT64_C(1000)
#define DP_MILLISECOND INT64_C(1000000)
#define DP_SECOND INT64_C(1000000000)
#define DP_NEVER INT64_MAX

/* For waits that no option governs. */
#define DP_DEFAULT_TIMEOUT (300 * DP_SECOND)

static inline dp_time dp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * DP_SECOND + now.tv_nsec;
}

static inline struct timespec dp_timespec(dp_time time) {
    return (struct timespec){.tv_sec = time / DP_SECOND, .tv_nsec = time % DP_SECOND};
}

static inline void dp_spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
