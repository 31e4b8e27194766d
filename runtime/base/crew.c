#include "runtime/base/crew.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/base/signal.h"

#include <dpar/device.h>

#define WATCH_INTERVAL (50 * DP_MILLISECOND)

typedef struct crew_member {
    dp_crew *crew;
    pthread_t thread;
    _Atomic uint32_t jobs_done;
} crew_member;

struct dp_crew {
    dp_crew_duties duties;
    int32_t count;
    bool dismissed;
    dp_signal started;
    _Atomic int32_t busy;
    dp_signal finished;
    crew_member members[DP_MAX_DEVICES];
};

static void await_job(dp_crew *crew, int32_t index, uint32_t jobs_done) {
    const dp_crew_duties *duties = &crew->duties;
    dp_time spin = duties->member_spin;
    dp_time next_watch = jobs_done > 0 ? dp_now() + WATCH_INTERVAL : DP_NEVER;
    while (!dp_signal_wait(&crew->started, jobs_done, spin, next_watch)) {
        spin = 0;
        bool watching = duties->keep_watch(duties->context, index);
        next_watch = watching ? dp_now() + WATCH_INTERVAL : DP_NEVER;
    }
}

static void *serve(void *argument) {
    crew_member *member = argument;
    dp_crew *crew = member->crew;
    int32_t index = (int32_t)(member - crew->members);
    dp_set_runs_callbacks(true);
    for (uint32_t jobs_done = 0;;) {
        await_job(crew, index, jobs_done);
        if (crew->dismissed) {
            return NULL;
        }
        crew->duties.work(crew->duties.context, index);
        atomic_store(&member->jobs_done, ++jobs_done);
        if (atomic_fetch_sub(&crew->busy, 1) == 1) {
            dp_signal_raise(&crew->finished);
        }
    }
}

dp_status dp_crew_create(int32_t count, const dp_crew_duties *duties, dp_crew **crew) {
    dp_crew *made = NULL;
    DP_NEW(made, 1);
    made->duties = *duties;
    for (; made->count < count; made->count++) {
        crew_member *member = &made->members[made->count];
        member->crew = made;
        dp_status status = dp_thread_start(&member->thread, serve, member);
        if (status != DP_OK) {
            dp_crew_destroy(made);
            return status;
        }
    }
    *crew = made;
    return DP_OK;
}

void dp_crew_destroy(dp_crew *crew) {
    if (crew == NULL) {
        return;
    }
    crew->dismissed = true;
    dp_signal_raise(&crew->started);
    for (int32_t i = 0; i < crew->count; i++) {
        pthread_join(crew->members[i].thread, NULL);
    }
    free(crew);
}

void dp_crew_start(dp_crew *crew) {
    atomic_store(&crew->busy, crew->count);
    dp_signal_raise(&crew->started);
}

bool dp_crew_wait(dp_crew *crew, dp_time deadline) {
    for (;;) {
        uint32_t seen = dp_signal_count(&crew->finished);
        if (atomic_load(&crew->busy) == 0) {
            return true;
        }
        if (!dp_signal_wait(&crew->finished, seen, crew->duties.caller_spin, deadline)) {
            return false;
        }
    }
}

bool dp_crew_member_busy(const dp_crew *crew, int32_t member) {
    return atomic_load(&crew->members[member].jobs_done) != dp_signal_count(&crew->started);
}
