/* Persistent threads that all run the same job when told to. One thread at a time starts jobs. */
#ifndef DP_BASE_WORKER_THREADS_H
#define DP_BASE_WORKER_THREADS_H

#include "runtime/base/clock.h"
#include "runtime/base/error.h"

typedef struct dp_worker_threads dp_worker_threads;

typedef struct dp_worker_callbacks {
    void (*work)(void *context, int32_t index);
    /* Runs now and then after a job, until it returns false or the next job comes. */
    bool (*poll_idle)(void *context, int32_t index);
    void *context;
    dp_time worker_spin; /* how long each side spins for the other before it sleeps */
    dp_time caller_spin;
} dp_worker_callbacks;

dp_status dp_worker_threads_create(int32_t count, const dp_worker_callbacks *callbacks,
                                   dp_worker_threads **threads);

/* Ends the threads, which must have finished their job. */
void dp_worker_threads_destroy(dp_worker_threads *threads);

/* Starts a job. The last one must have finished. */
void dp_worker_threads_start(dp_worker_threads *threads);

/* Whether every thread finished by the deadline. */
bool dp_worker_threads_wait(dp_worker_threads *threads, dp_time deadline);

bool dp_worker_thread_busy(const dp_worker_threads *threads, int32_t index);

#endif
