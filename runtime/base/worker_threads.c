#include "runtime/base/worker_threads.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/base/signal.h"

#include <dpar/device.h>

#define POLL_INTERVAL (50 * DP_MILLISECOND)

typedef struct worker_thread {
    dp_worker_threads *threads;
    pthread_t thread;
    _Atomic uint32_t jobs_done;
} worker_thread;

struct dp_worker_threads {
    dp_worker_callbacks callbacks;
    int32_t count;
    bool stopping;
    dp_signal started;
    _Atomic int32_t busy;
    dp_signal finished;
    worker_thread members[DP_MAX_DEVICES];
};

static void await_job(dp_worker_threads *threads, int32_t index, uint32_t jobs_done) {
    const dp_worker_callbacks *callbacks = &threads->callbacks;
    dp_time spin = callbacks->worker_spin;
    dp_time next_poll = jobs_done > 0 ? dp_now() + POLL_INTERVAL : DP_NEVER;
    while (!dp_signal_wait(&threads->started, jobs_done, spin, next_poll)) {
        spin = 0;
        bool polling = callbacks->poll_idle(callbacks->context, index);
        next_poll = polling ? dp_now() + POLL_INTERVAL : DP_NEVER;
    }
}

static void *serve(void *argument) {
    worker_thread *member = argument;
    dp_worker_threads *threads = member->threads;
    int32_t index = (int32_t)(member - threads->members);
    dp_set_runs_callbacks(true);
    for (uint32_t jobs_done = 0;;) {
        await_job(threads, index, jobs_done);
        if (threads->stopping) {
            return NULL;
        }
        threads->callbacks.work(threads->callbacks.context, index);
        atomic_store(&member->jobs_done, ++jobs_done);
        if (atomic_fetch_sub(&threads->busy, 1) == 1) {
            dp_signal_raise(&threads->finished);
        }
    }
}

dp_status dp_worker_threads_create(int32_t count, const dp_worker_callbacks *callbacks,
                                   dp_worker_threads **threads) {
    dp_worker_threads *made = NULL;
    DP_NEW(made, 1);
    made->callbacks = *callbacks;
    for (; made->count < count; made->count++) {
        worker_thread *member = &made->members[made->count];
        member->threads = made;
        dp_status status = dp_thread_start(&member->thread, serve, member);
        if (status != DP_OK) {
            dp_worker_threads_destroy(made);
            return status;
        }
    }
    *threads = made;
    return DP_OK;
}

void dp_worker_threads_destroy(dp_worker_threads *threads) {
    if (threads == NULL) {
        return;
    }
    threads->stopping = true;
    dp_signal_raise(&threads->started);
    for (int32_t i = 0; i < threads->count; i++) {
        pthread_join(threads->members[i].thread, NULL);
    }
    free(threads);
}

void dp_worker_threads_start(dp_worker_threads *threads) {
    atomic_store(&threads->busy, threads->count);
    dp_signal_raise(&threads->started);
}

bool dp_worker_threads_wait(dp_worker_threads *threads, dp_time deadline) {
    for (;;) {
        uint32_t seen = dp_signal_count(&threads->finished);
        if (atomic_load(&threads->busy) == 0) {
            return true;
        }
        if (!dp_signal_wait(&threads->finished, seen, threads->callbacks.caller_spin, deadline)) {
            return false;
        }
    }
}

bool dp_worker_thread_busy(const dp_worker_threads *threads, int32_t index) {
    return atomic_load(&threads->members[index].jobs_done) != dp_signal_count(&threads->started);
}
